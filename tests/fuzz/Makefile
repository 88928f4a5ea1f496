# Each fuzzer runs for SECONDS. An input that fails is saved here as crash-*; to see it again:
#     python -m tests.fuzz.fuzz_NAME tests/fuzz/crash-...
SECONDS ?= 60
FUZZERS := $(basename $(wildcard fuzz_*.py))

.PHONY: all atheris $(FUZZERS)
all: $(FUZZERS)

atheris:
	python -c 'import atheris' 2>/dev/null || python -m pip install --quiet atheris

$(FUZZERS): atheris
	cd ../.. && CTXSIEVE_OFFLINE=1 python -m tests.fuzz.$@ -max_total_time=$(SECONDS) \
		-timeout=30 -verbosity=0 -print_final_stats=1 -artifact_prefix=tests/fuzz/
