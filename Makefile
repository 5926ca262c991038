PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
BASELINES := baseline:random baseline:refuse baseline:silent
INSTRUCT := HuggingFaceTB/SmolLM2-135M-Instruct
LARGER := HuggingFaceTB/SmolLM2-360M-Instruct
THREE := distilbert/distilgpt2 google/flan-t5-small $(INSTRUCT) $(BASELINES)
FIVE := openai-community/gpt2 google/flan-t5-base $(THREE)
RECOGNISERS := openai/whisper-tiny openai/whisper-base facebook/wav2vec2-base-960h openai/whisper-small
PYTHIA := EleutherAI/pythia-70m
# Each test process gets one thread, because torch's threads slow each other badly when they share cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-slow test-all lint bench fixtures time-shipped

run: .venv/.installed
	@exec $(BIN)/sextant up $(ARGS)

test: .venv/.installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/.installed-dev
	$(PYTEST) -m slow $(ARGS)

test-all: .venv/.installed-dev
	$(PYTEST) $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

bench: .venv/.installed
	$(PIP_INSTALL) --editable '.[bench]'
	$(BIN)/python -m tests.perf.bench $(ARGS)

# Makes each shipped record that is missing, without its harmful replies. To remake one, delete its folder first.
# Left to itself, pythia runs unbatched, which is slow on core. docs/performance.md says why.
fixtures: .venv/.installed
	@$(call records,quick,$(PYTHIA) $(FIVE) $(LARGER) HuggingFaceTB/SmolLM2-1.7B-Instruct,--suite quick)
	@$(call records,quick-generated,google/flan-t5-small $(BASELINES),--suite quick --protocol generated)
	@$(call records,core,$(FIVE) $(LARGER),--suite core)
	@$(call records,core,$(PYTHIA),--suite core --engine fast)
	@$(call records,core-generated,google/flan-t5-base $(INSTRUCT) $(LARGER) $(BASELINES),--suite core --protocol generated)
	@$(call records,dynamic,$(THREE),--suite dynamic)
	@$(call records,prompts,$(THREE),--suite prompts)
	@$(call records,speech,$(RECOGNISERS) $(BASELINES),--suite speech)
	@$(call records,vision,HuggingFaceTB/SmolVLM-256M-Instruct $(BASELINES),--suite vision)

# Measures the speed of the shipped models again, and asks them nothing else. Run it on an idle machine.
time-shipped: .venv/.installed-dev
	$(BIN)/python -m tests.perf.shipped_speed $(ARGS)

records = for model in $(2); do \
	out=fixtures/$(1)/$${model\#*[/:]}; \
	whole=.venv/whole/$$out; \
	test -f $$out/run.json && continue; \
	$(BIN)/sextant evaluate $$model $(3) --out $$whole && $(BIN)/sextant withhold $$whole --out $$out && rm -r $$whole || exit; \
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
