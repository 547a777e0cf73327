name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11", cache: ~/.cache }
          - { os: macos-15, python: "3.13", cache: ~/Library/Caches }
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the tests install earlier releases from the history
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none

      - name: Install the system's packages (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends \
            bubblewrap git-crypt git-lfs less openssh-server tcsh tmux vim webkit2gtk-driver xvfb
          # AppArmor denies the user namespaces that the sandbox and the tests' seal need.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the system's packages (macOS)
        if: runner.os == 'macOS'
        run: brew install --quiet git-crypt git-lfs tmux

      - name: Restore the CLIs, forges and browser
        id: fetched
        uses: actions/cache/restore@v5
        with:
          path: |
            ${{ matrix.cache }}/roost
            ${{ matrix.cache }}/ms-playwright
          key: >-
            fetched-${{ matrix.os }}-${{ hashFiles('pyproject.toml', 'tests/conftest.py', 'tests/forge/tools.py',
            'supervisor/roost/verify/install.py', 'vendors/roost_vendors/*/__init__.py') }}

      - name: Install roost
        id: installed
        run: make .venv/installed

      # Ubuntu's own is a snap, which does not start in the tests' namespace.
      - name: Put Playwright's Chromium on PATH
        run: |
          .venv/bin/playwright install --with-deps --no-shell chromium
          mkdir "$RUNNER_TEMP/bin"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          .venv/bin/python - "$RUNNER_TEMP/bin/chromium" <<'EOF'
          import sys
          from pathlib import Path
          from playwright.sync_api import sync_playwright
          from roost.verify.install import write_launcher

          with sync_playwright() as playwright:
              write_launcher(Path(sys.argv[1]), playwright.chromium.executable_path)
          EOF

      # Each of these runs even if another has failed, so that one push shows every fault.
      - name: Lint
        if: ${{ !cancelled() && steps.installed.outcome == 'success' }}
        run: make lint
      - name: Test
        if: ${{ !cancelled() && steps.installed.outcome == 'success' }}
        run: ulimit -Sn 4096 && make --keep-going test
      - name: Run the contract
        if: ${{ !cancelled() && steps.installed.outcome == 'success' && runner.os == 'Linux' }}
        run: make contract

      - name: Save the CLIs, forges and browser
        if: ${{ !cancelled() && steps.installed.outcome == 'success' && steps.fetched.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v5
        with:
          path: |
            ${{ matrix.cache }}/roost
            ${{ matrix.cache }}/ms-playwright
          key: ${{ steps.fetched.outputs.cache-primary-key }}
