PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

# The CUDA entry where it can be judged, else one in PyTorch.
demo: .venv/installed
	@if $(BIN)/judge doctor --json | grep -q '"cuda"'; then entry=foo.py; else entry=foo_torch.py; \
	  echo "CUDA entries cannot be judged here (judge doctor says why), so this one is in PyTorch."; fi; \
	  echo "judge run S1/37 submissions/$$entry"; $(BIN)/judge run S1/37 submissions/$$entry
	$(BIN)/judge board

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
