ROOT := $(abspath ../..)
UV := $(ROOT)/.tools/uv/bin/uv
WINDOWS := $(ROOT)/.tools/windows
PYTHON := $(WINDOWS)/python
export UV_SYSTEM_CERTS := 1
export UV_PYTHON_DOWNLOADS := never

TESTS ?= tests/privacy tests/store tests/client tests/cli tests/lsp tests/hooks tests/proxy/test_commands.py

.PHONY: test-wheels test-windows

test-wheels: $(UV)
	cd $(ROOT) && pytest -q tests/platforms/test_wheels.py

# The wheel is installed by Windows' own pip, which writes the real ctxsieve.exe.
# The tests of the launchers share one registry, so they run one at a time.
test-windows: $(PYTHON)/ready
	rm -rf $(WINDOWS)/wheel
	cd $(ROOT) && python -m hatchling build --target wheel --directory $(WINDOWS)/wheel
	cd $(ROOT) && tests/platforms/in-wine $(WINDOWS) \
		"pip install --quiet --no-index --no-deps --force-reinstall --find-links Z:$(WINDOWS)/wheel ctxsieve" \
		"pytest -q tests/platforms/test_windows.py" \
		"pytest -q -rfEs --numprocesses 2 $(TESTS)"

$(PYTHON)/ready: $(UV) $(ROOT)/pyproject.toml $(ROOT)/constraints.txt bcryptprimitives.c
	@command -v wine > /dev/null && command -v x86_64-w64-mingw32-gcc > /dev/null || \
		{ echo "These tests need Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32." >&2; exit 1; }
	rm -rf $(PYTHON)
	micromamba create --yes --quiet --prefix $(PYTHON) --platform win-64 --channel conda-forge python=3.11
	@# It holds pip in the layout of Linux, and Wine would take it for Lib.
	rm -rf $(PYTHON)/lib
	$(UV) pip install --quiet --python python --target $(PYTHON)/Lib/site-packages --only-binary :all: \
		--python-platform windows --python-version 3.11 --constraint $(ROOT)/constraints.txt \
		--requirement $(ROOT)/pyproject.toml --extra otlp \
		anthropic hypothesis openai pip pytest pytest-asyncio pytest-xdist
	x86_64-w64-mingw32-gcc -shared -o $(PYTHON)/bcryptprimitives.dll bcryptprimitives.c -ladvapi32
	touch $@

$(UV):
	python -m pip install --quiet --target $(ROOT)/.tools/uv uv==0.13.15
