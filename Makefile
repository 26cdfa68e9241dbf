PYTHON ?= python3
BIN := .venv/bin
# The install compiles no module ahead of its first import, so that import must be able to keep the result.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint

run: .venv/installed-local
	$(BIN)/ratchet serve --example $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n 2 -m "not slow" $(ARGS)

test-all: .venv/installed-dev
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file client/pyproject.toml client/ratchet_client
	$(BIN)/lint-imports
	$(BIN)/djlint templates --check --lint --quiet

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ratchet needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -P harness/installer.py $*
	touch $@
