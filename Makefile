PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-quick test-plain docs lint check-baselines check-install check-libraries check-notebooks

demo: .venv/core
	$(BIN)/grovegym balance tutorial

install: .venv/installed

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/fuzz
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 tests/fuzz

# About a minute, once the games are compiled. It leaves out training, commands and browsers.
test-quick: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile \
		$(addprefix tests/,games levels search) \
		$(patsubst %,tests/test_%.py,front_ends infos released_episodes rules_files spec stored_data variety)

# The contract, the pinned episodes, the fast trainer and WebAssembly, compiled as on a Numba that we have not tested.
test-plain: .venv/installed
	GROVEGYM_PLAIN_NUMBA=1 $(BIN)/pytest --numprocesses 2 --dist loadfile \
		tests/test_contract.py tests/test_released_episodes.py tests/engine/test_threads.py \
		tests/learning/test_fast_trainer.py tests/learning/test_products.py \
		tests/web/test_module.py::test_another_packages_game

docs: .venv/installed
	$(BIN)/python docs/make_api.py
	$(BIN)/python docs/make_tables.py

lint: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

check-notebooks: .venv/installed
	PATH=$(CURDIR)/$(BIN):$$PATH jupyter-execute notebooks/*.ipynb

check-baselines: .venv/installed
	$(BIN)/grovegym baselines --tiny --out "$$(mktemp -d)"

check-install:
	PYTHON=$(PYTHON) tests/check_install.sh

check-libraries: .venv-libraries/installed
	.venv-libraries/bin/python tests/check_libraries.py

# Apart from .venv, since none of these libraries is a dependency.
.venv-libraries/installed: pyproject.toml constraints.txt examples/libraries/requirements.txt
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/pip install --quiet --constraint constraints.txt --editable . \
		--requirement examples/libraries/requirements.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

# The core alone: no torch, and no pygame.
.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed: .venv/core
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@
