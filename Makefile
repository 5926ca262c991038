PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# distilgpt2 is left out, so that a newcomer has a small model to submit.
FIXTURE_MODELS := EleutherAI/pythia-70m openai-community/gpt2 HuggingFaceTB/SmolLM2-135M \
	HuggingFaceTB/SmolLM2-135M-Instruct HuggingFaceTB/SmolLM2-360M-Instruct

.PHONY: run test lint bench fixtures

run: .venv/.installed
	@exec $(BIN)/sextant up $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

bench: .venv/.installed
	$(PIP_INSTALL) --editable '.[bench]'
	$(BIN)/python -m tests.perf.bench $(ARGS)

# Makes each shipped record that is missing. To remake one, delete its folder first.
fixtures: .venv/.installed
	@for model in $(FIXTURE_MODELS); do \
		out=fixtures/quick/$${model#*/}; \
		test -f $$out/run.json || $(BIN)/sextant evaluate $$model --suite quick --out $$out || exit; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Sextant needs Python 3.11 or later. Name one: make PYTHON=python3.12 run")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the test tools."
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed
