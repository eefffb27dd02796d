PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt --editable

.PHONY: env train test

# Everything: the extras, the tests and the checks.
env: $(VENV)/installed

train: $(VENV)/installed-core
	$(BIN)/accelerate launch examples/prefinetune_cv.py $(ARGS)

test: env
	$(BIN)/pytest --numprocesses 2 $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-core: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/installed: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch $@ $(VENV)/installed-core
