PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
ACTIONLINT := .venv/actionlint
CCUSAGE := .venv/ccusage/node_modules/.bin/ccusage
VENDORS ?= kilo opencode gemini qwen aider copilot kimi claude codex grok pi goose droid acp
JOBS ?= 2
FUZZ_SECONDS ?= 60

.PHONY: demo test test-unsealed lint contract verify bench soak long-soak night fuzz

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

node_modules/installed: package.json
	npm install --silent --no-package-lock --ignore-scripts
	touch $@

$(ACTIONLINT): Makefile | $(INSTALLED)
	rm -rf $@ $@.draft
	micromamba create --yes --quiet --no-deps --channel conda-forge -p $(abspath $@.draft) actionlint=1.7.12 shellcheck=0.11.0
	mv $@.draft $@

$(CCUSAGE): | $(INSTALLED)
	npm install --silent --no-package-lock --ignore-scripts --prefix .venv/ccusage ccusage@20.0.24

demo: $(INSTALLED)
	$(BIN)/roost demo

test: $(INSTALLED)
	$(BIN)/pytest -q -rs -n 3 --dist worksteal -m 'not contract'

# On macOS the sandbox and sshd cannot start under the tests' seal. See tests/macos.py.
ifeq ($(shell uname),Darwin)
test: test-unsealed
test-unsealed: $(INSTALLED)
	$(BIN)/pytest -q -rs -n 3 --dist worksteal -m 'not contract' --unsealed
endif

lint: $(INSTALLED) $(ACTIONLINT) node_modules/installed
	$(ACTIONLINT)/bin/actionlint -shellcheck $(ACTIONLINT)/bin/shellcheck
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	PATH="$(abspath $(BIN)):$$PATH" npm run --silent lint

# The tests on the main vendors' real CLIs. gemini is only in the night, and opencode's own checks are left to `verify`:
# both take long to start. `loadgroup` hands the tests out one by one, so each long one has a worker of its own.
contract: $(INSTALLED)
	$(BIN)/pytest -q -n 3 --dist loadgroup -m contract --vendors claude,codex,opencode,gemini \
	  -k 'not gemini and not (opencode and meet_the_contract)'

# VERIFY=--record also writes the fixtures.
verify: $(INSTALLED)
	echo $(VENDORS) | xargs -n 1 -P $(JOBS) sh -c \
	  'said=$$($(BIN)/roost vendors verify --install $(VERIFY) "$$0" 2>&1); status=$$?; echo "$$said"; exit $$status'

bench: $(INSTALLED) $(CCUSAGE)
	CCUSAGE=$(abspath $(CCUSAGE)) $(BIN)/python -m benchmarks

soak: $(INSTALLED)
	$(BIN)/python -m benchmarks.soak $(SOAK)

# 5,000 prompts over the twelve vendors. The groups run one at a time, as CLIs that wait for a core use it up.
long-soak: $(INSTALLED)
	$(BIN)/python -m benchmarks.soak --vendors opencode,kilo --prompts 200 --tasks 6 --kill-every 60
	$(BIN)/python -m benchmarks.soak --vendors gemini,qwen,copilot --prompts 300 --tasks 10 --kill-every 40
	$(BIN)/python -m benchmarks.soak --vendors claude,grok,aider,kimi --prompts 400 --tasks 10 --kill-every 20
	$(BIN)/python -m benchmarks.soak --vendors codex,pi --prompts 1100 --tasks 20 --kill-every 8
	$(BIN)/python -m benchmarks.soak --vendors goose --panes 4 --prompts 3000 --tasks 40 --kill-every 8

night: $(INSTALLED)
	NIGHT_TASKS=40 $(BIN)/pytest -q --vendors claude,codex tests/backlog/test_night.py

fuzz: $(INSTALLED)
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/pytest -q -s tests/fuzz
