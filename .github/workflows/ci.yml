# This workflow has not run on GitHub yet: it has only been checked with actionlint.
# Nobody has run teamdb's tests on Windows or macOS, so expect the first run to find something.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: All checks on Linux
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      # The public test data is not in the repository, so the tests that read it are skipped. See CONTRIBUTING.md.
      TEAMDB_WITHOUT_DATA: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          # tests/store/test_released.py installs the released commit from the history.
          fetch-depth: 0
      - uses: astral-sh/setup-uv@v5
      - run: .ci/run

  quick:
    name: Quick tests on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      # The tests read the manual, which is UTF-8, and Windows assumes another encoding.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v5
      # Where CI is set, a test that lacks an extra fails.
      - run: uv sync --all-extras
      - run: uv run pytest -m quick
