PYTHON ?= python3
VENV ?= .venv
RUN = $(VENV)/bin/python

.PHONY: lab test lint notebooks site bench

lab: $(VENV)/installed
	$(RUN) -m jupyterlab --allow-root --notebook-dir=. $(LAB_OPTIONS) notebooks/00_start_here.ipynb

test: $(VENV)/installed
	$(RUN) -m pytest -n auto --maxprocesses 4

lint: $(VENV)/installed
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

notebooks: $(VENV)/installed
	$(RUN) tests/refresh.py

site: $(VENV)/installed
	$(RUN) -m minibpe site site --force

bench: $(VENV)/installed
	$(RUN) tests/benchmark.py $(CORPUS) $(BENCH_OPTIONS)

$(VENV)/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install -r requirements.txt
	touch $@
