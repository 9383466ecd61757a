PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo explore quick test bench lint setup pipelines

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

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: $(VENV)/.installed

# pip 24.1 and later refuse the metadata of omegaconf 2.0, which fairseq 0.12.2 needs.
$(VENV)/.installed: setup.py requirements.txt constraints.txt fairseq_neurons.pth
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip<24.1"
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m pip install --quiet --no-deps stopes  # a test's oracle, whose own requirements are not needed
	./install-pipelines.sh $(BIN)/python
	touch $@

pipelines: setup
	./install-pipelines.sh $(BIN)/python
