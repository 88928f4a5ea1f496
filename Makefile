PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint generate vsix test-editor test-agents test-sdks test-browser fuzz bench

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: .venv/ready
	$(BIN)/python examples/demo.py

CLIENT := client-ts/dist/ctxsieve.tgz
$(CLIENT): $(wildcard client-ts/src/*.ts) client-ts/package-lock.json
	$(MAKE) -C client-ts

HARNESS := examples/typescript
$(HARNESS)/dist/harness.js: $(CLIENT) $(HARNESS)/harness.ts $(HARNESS)/package-lock.json
	cd $(HARNESS) && npm ci --silent && npm run --silent build

test: .venv/ready $(HARNESS)/dist/harness.js
	$(BIN)/pytest -q --numprocesses auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python protocol/generate.py --check
	$(MAKE) -C editor-ext lint
	$(MAKE) -C client-ts lint

generate: .venv/ready
	$(BIN)/python protocol/generate.py
	$(MAKE) -C editor-ext generate

vsix: .venv/ready
	$(MAKE) -C editor-ext vsix

test-editor: vsix
	$(MAKE) -C tests/real_editors

test-agents: .venv/ready
	$(MAKE) -C tests/real_agents

test-sdks: $(CLIENT)
	$(MAKE) -C tests/real_sdks

test-browser: .venv/ready
	$(BIN)/pytest -q tests/browser

fuzz: .venv/ready
	$(MAKE) -C tests/fuzz

# CORPUS names a folder of recorded runs; without it, each benchmark makes its own text.
bench: .venv/ready
	@for name in $(basename $(notdir $(wildcard tests/benchmarks/bench_*.py))); do \
		echo "== $$name"; \
		case $$name in *_compaction|*_redaction|*_sessions) runs="$(CORPUS)";; *) runs=;; esac; \
		$(BIN)/python -m tests.benchmarks.$$name $$runs || exit 1; \
	done
