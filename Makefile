PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VARIANT ?= cpu
BIN := .venv/bin

.PHONY: run test lint bundle setup

run: setup
	$(BIN)/plgui resources/sample.dng

test: .venv/tools
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bundle:
	PYTHON=$(PYTHON) sh packaging/system-packages.sh binutils
	$(PYTHON) packaging/bundle/build.py $(VARIANT)

setup: .venv/ready

.venv/tools: .venv/ready
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

.venv/ready: .python-version pyproject.toml packaging/setup.sh packaging/torch-build.sh packaging/system-packages.sh
	PYTHON=$(PYTHON) sh packaging/setup.sh
	touch $@
