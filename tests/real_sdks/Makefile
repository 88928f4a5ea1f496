# Drives fresh copies of the providers' SDKs and of agent frameworks, with only loopback in reach.
ROOT := $(abspath ../..)
VENV := $(ROOT)/.tools/sdks
NODE := $(ROOT)/.tools/sdks-node
CLIENT := $(ROOT)/client-ts/dist/ctxsieve.tgz
UNSHARE := unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user)

.PHONY: test
test: $(VENV)/ready $(NODE)/ready
	cd $(ROOT) && PATH="$(VENV)/bin:$$PATH" $(UNSHARE) pytest -q tests/real_sdks $(ARGS)

$(VENV)/ready: requirements.txt $(ROOT)/pyproject.toml $(ROOT)/constraints.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint $(ROOT)/constraints.txt \
		--requirement requirements.txt --editable $(ROOT)
	touch $@

# These SDKs need a newer Node than the rest of the project.
$(NODE)/runtime/bin/node:
	micromamba create --yes --quiet --prefix $(NODE)/runtime --channel conda-forge nodejs=24

$(NODE)/ready: package.json $(CLIENT) | $(NODE)/runtime/bin/node
	cp package.json $(NODE)
	PATH="$(NODE)/runtime/bin:$$PATH" npm install --prefix $(NODE) --ignore-scripts --no-audit --no-fund \
		--no-save $(CLIENT)
	touch $@
