VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(if $(wildcard $(VENV)/.installed),$(BIN)/python,$(shell command -v python3.11 || command -v python3))

version_of = $(shell $(1) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
VERSION := $(call version_of,$(PYTHON))
VERSIONS := 3.10 3.11 3.12 3.13

# For the tests, without the heavy requirements that they do not reach.
ORACLES := stopes eai-sparsify==1.3.3 accelerate natsort simple-parsing docstring-parser schedulefree

.PHONY: demo explore quick test bench docs lint setup pipelines

demo: setup
	$(BIN)/fairseq-neurons-demo $(ARGS)

explore: setup
	$(BIN)/fairseq-neurons-explore $(ARGS)

quick: setup
	$(BIN)/python -m pytest --numprocesses 2 -m "not slow" $(ARGS)

# In their own order: xdist would leave the files of few tests to the end, and those take longest.
test: setup
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

bench: setup
	$(BIN)/python benchmarks/run.py $(ARGS)

docs: setup
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: $(VENV)/.installed

# A first environment, or a new one in place of another Python's.
ifneq ($(wildcard $(BIN)/pip)$(call version_of,$(BIN)/python),$(BIN)/pip$(VERSION))
.PHONY: $(VENV)/pyvenv.cfg
endif
$(VENV)/pyvenv.cfg:
	$(if $(filter $(VERSIONS),$(VERSION)),,$(error $(PYTHON) $(if $(VERSION),is Python $(VERSION),does not run), \
	  and one of $(VERSIONS) is needed: name it, as in make setup PYTHON=python3.12))
	$(PYTHON) -m venv $(if $(wildcard $@),--clear) $(VENV)

# pip 24.1 and later refuse the metadata of omegaconf 2.0, which fairseq 0.12.2 needs.
$(VENV)/.installed: $(VENV)/pyvenv.cfg setup.py requirements.txt constraints.txt fairseq_neurons.pth
	$(BIN)/python -m pip install --quiet "pip<24.1"
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev,docs]"
	$(BIN)/python -m pip install --quiet --no-deps $(ORACLES)
	./install-pipelines.sh $(BIN)/python
	touch $@

pipelines: setup
	./install-pipelines.sh $(BIN)/python
