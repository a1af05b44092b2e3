PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint r benchmark matrix

demo: r
	$(BIN)/circumflex demo

test: r lint
	$(BIN)/pytest -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: r
	$(BIN)/python -m validation.benchmark

matrix: r
	$(BIN)/python -m validation.matrix

r: .venv/installed
	$(BIN)/circumflex r install

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
