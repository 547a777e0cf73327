PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint contract verify bench soak

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

node_modules/installed: package.json
	npm install --silent --no-package-lock --ignore-scripts
	touch $@

demo: $(INSTALLED)
	$(BIN)/roost demo

test: $(INSTALLED)
	$(BIN)/pytest -q -n 3 -m 'not contract'

lint: $(INSTALLED) node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	PATH="$(abspath $(BIN)):$$PATH" npm run --silent lint

# The live contract: for the main vendors, or for all twelve.
contract: $(INSTALLED)
	$(BIN)/pytest -q -n 2 -m contract --vendors claude,codex,opencode

verify: $(INSTALLED)
	$(BIN)/roost vendors verify --install

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

soak: $(INSTALLED)
	$(BIN)/python -m benchmarks.soak $(SOAK)
