PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
PORT ?= 3000

export PATH := $(CURDIR)/$(BIN):$(PATH)
export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: install demo ui test test-bigquery test-ui test-wheel soak bench lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	@sh scripts/demo.sh

ui: install
	@sh scripts/ui.sh $(PORT)

test: install
	$(BIN)/pytest -q -n auto --dist loadfile

test-bigquery: install
	scripts/install-emulators.sh
	$(BIN)/pytest -q -m "bigquery or zetasql"

test-ui: install
	$(BIN)/pytest -q -m browser

test-wheel: install
	sh scripts/check-wheel.sh

soak: install
	$(BIN)/pytest -q -m soak -n auto

bench: install
	$(BIN)/python -m benchmarks $(CASES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/deptry .
