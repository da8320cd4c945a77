PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n auto --dist loadgroup
QUICK := not slow and not gpu

.PHONY: demo test test-all test-gpu test-versions lint

# The CUDA entry on the GPU, else emulated. Without a compiler, an entry in PyTorch.
demo: $(VENV)/installed
	@case $$($(BIN)/judge doctor --json) in \
	  *'"cuda"'*) entry=foo.py;; \
	  *'"emulated"'*) entry='foo.py --device cpu';; \
	  *) entry=foo_torch.py; echo "CUDA entries cannot be judged here (judge doctor says why).";; \
	esac; echo "judge run S1/37 submissions/$$entry"; $(BIN)/judge run S1/37 submissions/$$entry
	$(BIN)/judge board --all

test: $(VENV)/installed-test
	$(PYTEST) --maxprocesses 8 -m '$(QUICK)' $(ARGS)

# SKIP_QUICK=1 leaves out what `make test` runs.
test-all: $(VENV)/installed-test
	$(PYTEST) --maxprocesses 8 $(if $(SKIP_QUICK),-m 'not ($(QUICK))') $(ARGS)

# Timed runs take turns on the GPU, so more workers would only wait.
test-gpu: $(VENV)/installed-test
	$(PYTEST) --maxprocesses 4 -m 'gpu and not slow' $(ARGS)

# The oldest Python and torch that are supported, and the newest, each in an environment of its own.
OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.13
test-versions:
	$(MAKE) demo test VENV=build/oldest PYTHON=$(OLDEST_PYTHON) TORCH=torch==2.6.0
	$(MAKE) demo test VENV=build/newest PYTHON=$(NEWEST_PYTHON) TORCH=torch

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/installed: pyproject.toml
	$(PYTHON) scripts/bootstrap.py $(VENV)
	@touch $@

$(VENV)/installed-%: pyproject.toml
	$(PYTHON) scripts/bootstrap.py $(VENV) $*
	@touch $@ $(VENV)/installed
