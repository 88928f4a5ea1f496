PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint generate vsix test-editor test-agents test-sdks test-browser test-wheels test-windows test-newest fuzz bench

$(VENV)/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(VENV)/ready
	$(BIN)/python examples/demo.py

CLIENT := client-ts/dist/ctxsieve.tgz
$(CLIENT): $(wildcard client-ts/src/*.ts) client-ts/package-lock.json
	$(MAKE) -C client-ts

HARNESS := examples/typescript
$(HARNESS)/dist/harness.js: $(CLIENT) $(HARNESS)/harness.ts $(HARNESS)/package-lock.json
	cd $(HARNESS) && npm ci --silent && npm run --silent build

test: $(VENV)/ready $(HARNESS)/dist/harness.js
	$(BIN)/pytest -q --numprocesses auto

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python protocol/generate.py --check
	$(MAKE) -C editor-ext lint
	$(MAKE) -C client-ts lint

generate: $(VENV)/ready
	$(BIN)/python protocol/generate.py
	$(MAKE) -C editor-ext generate

vsix: $(VENV)/ready
	$(MAKE) -C editor-ext vsix

test-editor: vsix
	$(MAKE) -C tests/real_editors

test-agents: $(VENV)/ready
	$(MAKE) -C tests/real_agents

test-sdks: $(CLIENT)
	$(MAKE) -C tests/real_sdks

test-browser: $(VENV)/ready
	$(BIN)/pytest -q tests/browser

test-wheels test-windows: $(VENV)/ready
	$(MAKE) -C tests/platforms $@

NEWEST := .tools/python-3.15
test-newest: $(NEWEST)/bin/python
	$(MAKE) test PYTHON=$< VENV=$(NEWEST)-venv

.tools/python-%/bin/python:
	micromamba create --yes --quiet --prefix $(abspath .tools/python-$*) --channel conda-forge python=$*

fuzz: $(VENV)/ready
	$(MAKE) -C tests/fuzz

# CORPUS names a folder of recorded runs; without it, each benchmark makes its own text.
bench: $(VENV)/ready
	@for name in $(basename $(notdir $(wildcard tests/benchmarks/bench_*.py))); do \
		echo "== $$name"; \
		case $$name in *_compaction|*_redaction|*_sessions) runs="$(CORPUS)";; *) runs=;; esac; \
		$(BIN)/python -m tests.benchmarks.$$name $$runs || exit 1; \
	done
