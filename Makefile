PYTHON ?= python3
BIN := .venv/bin
# --all rebuilds every page: an incremental build would miss a broken reference.
BUILD := $(BIN)/jupyter-book build . -W -n --keep-going --all
# A code cell on the site holds 77 characters without wrapping.
FORMAT_NOTEBOOKS := $(BIN)/ruff format --line-length 77 book/*.ipynb book/*/*.ipynb
LOWER_BOUNDS = $(shell sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)

# The problems are small, so more threads only compete with each other.
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1

.PHONY: book test test-oldest lab refresh pdf lint benchmark stress

book: .venv/installed
	$(BUILD)

test: .venv/installed
	$(BIN)/pytest -n auto --maxprocesses 4

# The package's own tests, at the lower bounds that pyproject.toml declares.
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -n auto --maxprocesses 4 tests --ignore tests/browser \
		--ignore tests/prose --ignore tests/test_book.py --ignore tests/test_install.py

lab: .venv/installed
	$(BIN)/python book/tools/lab.py

refresh: .venv/installed
	$(FORMAT_NOTEBOOKS)
	$(BIN)/python book/tools/refresh.py

pdf: .venv/installed
	$(BUILD) --builder pdflatex

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(FORMAT_NOTEBOOKS) --check
	$(BIN)/mypy

benchmark: .venv-benchmark/installed
	.venv-benchmark/bin/python -m benchmarks.peers
	.venv-benchmark/bin/python -m benchmarks.calls

stress: .venv/installed
	$(BIN)/python -m benchmarks.stress

# The mark is made last, so a failed or interrupted install is tried again on the next run.
.venv/installed: PACKAGES := -r requirements.txt
.venv/installed: requirements.txt
.venv-benchmark/installed: PACKAGES := -e ".[benchmark]"
.venv-benchmark/installed: pyproject.toml
.venv-oldest/installed: PACKAGES = -e . $(LOWER_BOUNDS) pytest pytest-xdist nbval hypothesis \
	beautifulsoup4 markdown-it-py mdit-py-plugins math-core nbclient
.venv-oldest/installed: pyproject.toml
.venv/installed .venv-benchmark/installed .venv-oldest/installed:
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install $(PACKAGES)
	touch $@
