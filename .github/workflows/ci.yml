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
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          check-latest: true
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm run lint
      - run: npm run typecheck
      - run: npm run build

      - name: All tests
        if: runner.os == 'Linux'
        run: npx vitest run
      - name: The package and the executable
        if: runner.os == 'Linux'
        run: npm run test:package

      # Much of the suite reads /proc, or needs a POSIX shell and signals.
      - name: Tests that need no particular system
        if: runner.os != 'Linux'
        run: >-
          npx vitest run tests/protocol tests/runstate tests/transcript
          tests/server/pipe.test.js tests/supervisor/windows.test.js
      - name: Tests that need POSIX
        if: runner.os == 'macOS'
        run: >-
          npx vitest run tests/journal tests/store tests/server tests/supervisor tests/demo tests/reader.test.js
          tests/cli/daemon.test.js tests/cli/login-path.test.js
      - name: The executable on macOS
        if: runner.os == 'macOS'
        run: npx vitest run --mode package tests/package/executable.test.js

      - name: Build the executable for Windows
        if: runner.os == 'Windows'
        run: node scripts/build-sidecar.js
      - name: What only Windows can show
        if: runner.os == 'Windows'
        run: node --test-reporter=spec tests/windows/checks.js
