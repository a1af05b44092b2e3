PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bounds lint r benchmark matrix docs

demo: r
	$(BIN)/circumflex demo

test: r lint bounds
	$(BIN)/pytest -n 2 --ignore tests/bounds

# Every kernel is compiled again with its indices checked. Not optimising makes that quicker.
bounds: .venv/installed
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 $(BIN)/pytest -n 2 --dist loadgroup tests/bounds

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: r
	$(BIN)/python -m validation.benchmark

matrix: r
	$(BIN)/python -m validation.matrix --write

docs: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[docs]'
	$(BIN)/mkdocs build --strict

r: .venv/installed
	$(BIN)/circumflex r install

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
