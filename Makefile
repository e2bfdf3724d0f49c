PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-install check-notebooks

demo: .venv/installed
	$(BIN)/grovegym balance tutorial

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/fuzz
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 tests/fuzz

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-notebooks: .venv/installed
	PATH=$(CURDIR)/$(BIN):$$PATH jupyter-execute notebooks/*.ipynb

check-install:
	PYTHON=$(PYTHON) tests/check_install.sh

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@
