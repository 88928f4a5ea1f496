# Drives fresh copies of the real agents, in a network namespace that has only loopback.
TOOLS := ../../.tools/agents
UNSHARE := unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user)

.PHONY: test
test: $(TOOLS)/ready ../../.tools/aider/ready ../../.tools/mini-swe-agent/ready
	cd ../.. && $(UNSHARE) pytest -q --numprocesses 2 tests/real_agents $(ARGS)

$(TOOLS)/ready: package.json
	mkdir -p $(TOOLS)
	cp package.json $(TOOLS)
	npm install --prefix $(TOOLS) --no-audit --no-fund
	touch $@

# Each has an environment of its own, since they pin different versions of the same libraries.
../../.tools/%/ready: %.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
