PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

# The CUDA entry on the GPU, else emulated. Without a compiler, an entry in PyTorch.
demo: .venv/installed
	@case $$($(BIN)/judge doctor --json) in \
	  *'"cuda"'*) entry=foo.py;; \
	  *'"emulated"'*) entry='foo.py --device cpu';; \
	  *) entry=foo_torch.py; echo "CUDA entries cannot be judged here (judge doctor says why).";; \
	esac; echo "judge run S1/37 submissions/$$entry"; $(BIN)/judge run S1/37 submissions/$$entry
	$(BIN)/judge board --all

test: .venv/installed-test
	$(BIN)/python -m pytest -n auto --dist loadgroup --maxprocesses 8 $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) scripts/bootstrap.py
	@touch $@

.venv/installed-%: pyproject.toml
	$(PYTHON) scripts/bootstrap.py $*
	@touch $@ .venv/installed
