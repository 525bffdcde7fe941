PYTHON ?= python3
BIN := .venv/bin
# --all rebuilds every page: an incremental build would miss a broken reference.
BUILD := $(BIN)/jupyter-book build . -W -n --keep-going --all
# A code cell on the site holds 77 characters without wrapping.
FORMAT_NOTEBOOKS := $(BIN)/ruff format --line-length 77 book/*.ipynb book/*/*.ipynb

# The problems are small, so more threads only compete with each other.
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1

.PHONY: book test lab refresh pdf lint benchmark stress

book: | .venv
	$(BUILD)

test: | .venv
	$(BIN)/pytest -n auto --maxprocesses 4

lab: | .venv
	$(BIN)/jupyter lab book/welcome.ipynb --ServerApp.root_dir=.

refresh: | .venv
	$(FORMAT_NOTEBOOKS)
	$(BIN)/python book/tools/refresh.py

pdf: | .venv
	$(BUILD) --builder pdflatex

lint: | .venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(FORMAT_NOTEBOOKS) --check
	$(BIN)/mypy

benchmark: | .venv-benchmark
	.venv-benchmark/bin/python -m benchmarks.peers
	.venv-benchmark/bin/python -m benchmarks.calls

stress: | .venv
	$(BIN)/python -m benchmarks.stress

# A failed or interrupted install is removed, so that the next run starts again.
.venv: PACKAGES := -r requirements.txt
.venv-benchmark: PACKAGES := -e ".[benchmark]"
.venv .venv-benchmark:
	trap 'rm -rf $@; exit 1' INT TERM; \
	$(PYTHON) -m venv $@ && $@/bin/python -m pip install $(PACKAGES) || { rm -rf $@; exit 1; }
