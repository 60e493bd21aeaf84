# The tests on each system. docs/install.md says what has been run.
name: test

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
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - run: python .ci/resolve.py --why

  light:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python .ci/light.py

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11", lint: true }
          - { os: ubuntu-24.04, python: "3.14" }
          - { os: ubuntu-24.04-arm, python: "3.12" }
          - { os: macos-15, python: "3.13" }
          - { os: windows-2025, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      OMP_NUM_THREADS: "1"
      PYTHONUTF8: "1" # for the files that tests write; timespot names its own encodings
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Install a voice
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq espeak-ng
      - name: Install a voice
        if: runner.os == 'macOS'
        run: brew install espeak-ng

      - run: python -m pip install --no-cache-dir -c constraints.txt -e ".[dev,mcp,ray,research,screen,train]"
      - name: Install a browser
        run: python -m playwright install --with-deps chromium
      - run: npm install

      - name: Lint
        if: matrix.lint
        run: ruff check . && ruff format --check . && mypy && lint-imports && npx biome ci --error-on-warnings && python .ci/openapi.py | npx openapi-typescript --output build/api.d.ts && npx tsc
      - name: Test
        run: |
          # With CI set, a missing voice fails its tests instead of skipping them. Windows has none.
          if [ "$RUNNER_OS" = Windows ]; then unset CI; fi
          python -m pytest -q -rs --numprocesses 2
