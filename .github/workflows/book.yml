name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The runner's image comes with Chrome, so a skipped browser test would be a fault.
  PKEXAMPLES_REQUIRE_BROWSER: "1"
  PKEXAMPLES_BROWSER: google-chrome
  PKEXAMPLES_TEST_INSTALL: "1"

jobs:
  test:
    name: Python ${{ matrix.python }}
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: make book
      - run: make test
      - if: matrix.python == '3.11'
        run: make lint
      - if: matrix.python == '3.11'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  oldest:
    name: Oldest dependencies
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test-oldest

  unpinned:
    name: Newest dependencies
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m venv .venv && .venv/bin/pip install -e ".[book,test]"
      - run: touch .venv/installed # or make would install the pins
      - run: make book
      - run: make test

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: [test, oldest]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
