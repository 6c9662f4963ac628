PYTHON ?= python3
BIN := .venv/bin
# The install compiles nothing, so what is imported must be cached, or each process compiles PyTorch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest

demo: .venv/installed
	$(BIN)/factkit train demo -o runs/demo --overwrite
	$(BIN)/factkit predict runs/demo configs/demo/claims.jsonl --pretty

test: .venv/installed
	$(MAKE) --jobs 2 lint pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/mkdocs build --strict --quiet

pytest: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile -c constraints.txt -e ".[dev]"
	touch $@
