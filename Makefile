PYTHON ?= python3
VARIANT ?= cpu
BIN := .venv/bin

.PHONY: run test lint bundle setup

run: setup
	$(BIN)/plgui resources/sample.dng

test: setup
	$(BIN)/python -m pytest --numprocesses 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bundle:
	PYTHON=$(PYTHON) sh packaging/system-packages.sh binutils
	$(PYTHON) packaging/bundle/build.py $(VARIANT)

setup: .venv/ready

.venv/ready: pyproject.toml packaging/setup.sh packaging/torch-build.sh packaging/system-packages.sh
	PYTHON=$(PYTHON) sh packaging/setup.sh
	touch $@
