PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint tidy docs snapshots bench test-cluster test-hardware

demo: $(VENV)/.installed
	$(BIN)/ascrun run examples/reduce_max

test: $(VENV)/.installed
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Only the C++ files that the first release did not have.
tidy:
	added=$$(git diff --name-only --diff-filter=A --find-renames 4d507b6 -- 'toolchain/*.cpp' 'toolchain/*.h') && \
	echo "$$added" | xargs -P "$$(nproc)" -I FILE clang-tidy --quiet FILE -- -x c++ -std=c++17 -D__NPU_ARCH__=2201 \
		-Wno-pragma-once-outside-header -isystem toolchain/include -I toolchain/runtime

docs: $(VENV)/.installed
	$(BIN)/python docs/config_reference.py

# After a change that is meant to alter what a kind of project gives. Read the diff.
snapshots: $(VENV)/.installed
	ASCRUN_WRITE_SNAPSHOTS=1 $(BIN)/pytest -q -n auto tests/test_characterisation.py

# Starts a real Ray cluster, in a network namespace of its own.
test-cluster: $(VENV)/.cluster
	$(BIN)/python -m tests.cluster

bench: $(VENV)/.cluster
	$(BIN)/python -m benchmarks $(ONLY)

# For a host with a real CANN and an NPU.
test-hardware: $(VENV)/.installed
	$(BIN)/pytest -v -m hardware tests/hardware

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "ascrun needs Python 3.10 or newer: set PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@

$(VENV)/.cluster: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e '.[dev,cluster]'
	touch $@
