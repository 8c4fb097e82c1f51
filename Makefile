PYTHON ?= python3
VENV := .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: study test lint install

study: $(VENV)/installed-study
	"$(BIN)/dvc" repro

# TESTS="" runs the slow tests too.
TESTS ?= not slow
test: install
	"$(BIN)/python" -m pytest -m "$(TESTS)" --numprocesses 2 --dist loadgroup

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

# A study needs none of the tools for tests and linting.
install: $(VENV)/installed

INSTALL = "$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable

$(VENV)/installed-study: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) ".[dev]"
	touch $@ $(VENV)/installed-study
