PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt --editable
FRAMEWORKS := $(VENV)/frameworks
INSTALL_FRAMEWORK := $(FRAMEWORKS)/bin/python -m pip install --constraint constraints.txt --no-compile
PROMPTFOO := $(VENV)/promptfoo

.PHONY: env train test test-frameworks promptfoo

# The extras, the tests and the checks.
env: $(VENV)/installed

train: $(VENV)/installed-core
	$(BIN)/accelerate launch examples/prefinetune_cv.py $(ARGS)

test: env
	$(BIN)/pytest --numprocesses 2 $(ARGS)

# The adapters against the real packages. promptfoo's test is skipped until `make promptfoo` has run.
# No pytest plugin is loaded, since DeepEval's would start its telemetry before the tests turn that off.
test-frameworks: $(FRAMEWORKS)/installed
	PATH="$(abspath $(PROMPTFOO))/node_modules/.bin:$$PATH" PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		$(FRAMEWORKS)/bin/python -m pytest tests/integrations/test_frameworks.py $(ARGS)

promptfoo: $(PROMPTFOO)/installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-core: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/installed: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch $@ $(VENV)/installed-core

# A second environment that also sees the first one's packages.
# DeepEval needs an older click than huggingface-hub asks for, so pip cannot resolve it together with the others.
$(FRAMEWORKS)/installed: $(VENV)/installed
	$(BIN)/python -m venv --without-pip $(FRAMEWORKS)
	echo "import site; site.addsitedir('$$(echo $(abspath $(VENV))/lib/*/site-packages)')" \
		> "$$(echo $(FRAMEWORKS)/lib/*/site-packages)/base.pth"
	$(INSTALL_FRAMEWORK) langchain-core llama-index-core ragas trl
	$(INSTALL_FRAMEWORK) --no-warn-conflicts deepeval
	touch $@

# The last release for Node.js 20, with the dependencies of its day. Of the optional ones it needs only SQLite's.
$(PROMPTFOO)/installed:
	npm install --prefix $(PROMPTFOO) --before 2026-08-01 --omit optional --ignore-scripts \
		--no-package-lock --no-audit --no-fund --no-update-notifier \
		promptfoo@0.121.20 @libsql/linux-$$(node -p process.arch)-gnu@0.5.29
	touch $@
