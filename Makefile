PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: env train test

env: $(VENV)/installed

$(VENV)/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

train: env
	$(BIN)/accelerate launch examples/prefinetune_cv.py $(ARGS)

test: env
	$(BIN)/pytest --numprocesses 2 $(ARGS)
