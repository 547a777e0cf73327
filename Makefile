PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint contract verify bench soak

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/roost demo

test: $(INSTALLED)
	$(BIN)/pytest -q -n 3 -m 'not contract'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The live contract: for the main vendors, or for all twelve.
contract: $(INSTALLED)
	$(BIN)/pytest -q -n 2 -m contract --vendors claude,codex,opencode

verify: $(INSTALLED)
	$(BIN)/roost vendors verify --install

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

soak: $(INSTALLED)
	$(BIN)/python -m benchmarks.soak $(SOAK)
