ROOT := ../..
EDITORS := $(ROOT)/.tools/editors
WHEELS := $(ROOT)/.tools/wheels
PIP := $(ROOT)/.venv/bin/python -m pip --disable-pip-version-check --quiet
UNSHARE := unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user)

.PHONY: test screenshot chromium agents

# A real agent runs in the editor's terminal, so there is no network but loopback.
test: chromium agents $(EDITORS)/ready $(WHEELS)/ready
	cd $(ROOT) && $(UNSHARE) .venv/bin/pytest -q tests/real_editors $(ARGS)

agents:
	$(MAKE) -C ../real_agents $(ROOT)/.tools/agents/ready

screenshot: chromium $(EDITORS)/ready
	cd $(ROOT) && .venv/bin/python -m tests.real_editors.screenshot

chromium:
	@command -v chromium > /dev/null || \
		{ echo "The editor tests need chromium on PATH (Debian: apt-get install chromium)." >&2; exit 1; }

$(EDITORS)/ready:
	@command -v micromamba > /dev/null || \
		{ echo "The editor tests need micromamba on PATH, to install code-server and nvim." >&2; exit 1; }
	rm -rf $(EDITORS)
	micromamba create --yes --quiet --prefix $(abspath $(EDITORS)) --channel conda-forge code-server 'nvim>=0.11'
	touch $@

# What the extension needs to install its sidecar without a network.
$(WHEELS)/ready: $(ROOT)/pyproject.toml $(ROOT)/constraints.txt
	rm -rf $(WHEELS)
	$(PIP) download --dest $(WHEELS) --constraint $(ROOT)/constraints.txt $(ROOT)/editor-ext/dist/wheel/*.whl
	$(PIP) install --upgrade --target $(ROOT)/.tools/uv uv==0.13.15
	touch $@
