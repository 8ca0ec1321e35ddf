# Every target sets up what it needs. VENV may name an environment that already has biomark.
PYTHON ?= python3
VENV ?= .venv
RESULTS ?= results
SOURCE ?= GSE25507
FLAGS ?=

BIN := $(VENV)/bin
BIOMARK := $(BIN)/biomark
DEV := $(VENV)/dev-installed
PAPER := $(RESULTS)/paper
CONTROL := $(RESULTS)/paper-control
AUTISM := $(BIOMARK) run --config configs/autism.yaml $(FLAGS)
ASSEMBLY := paper/assemble.py paper/report.html paper/table3.csv paper/table4.csv

.PHONY: demo huntington panel test lint docs bench paper paper-control always

demo: $(BIOMARK)
	$(BIOMARK) demo --out $(RESULTS)/demo-signature

huntington panel: $(BIOMARK)
	$(BIOMARK) run --config configs/$@.yaml --out $(RESULTS)/$@ $(FLAGS)

test: $(DEV)
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(BIOMARK)
	$(BIOMARK) schema --markdown > docs/config.md
	$(BIOMARK) schema > docs/config.schema.json

bench: $(BIOMARK)
	$(BIN)/python benchmarks/run.py $(RESULTS)/bench $(ONLY)

$(BIOMARK): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(DEV): $(BIOMARK)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

paper: $(PAPER)/report.html

paper-control: $(CONTROL)/report.html

# Rewritten only when SOURCE or FLAGS change, which then redoes the runs.
ifneq ($(shell cat $(PAPER)/source.txt 2>/dev/null),$(strip $(SOURCE) $(FLAGS)))
$(PAPER)/source.txt: always
endif
$(PAPER)/source.txt:
	mkdir -p $(@D)
	echo '$(strip $(SOURCE) $(FLAGS))' > $@

# A stamp marks each finished run, since biomark leaves results that are up to date untouched.
$(PAPER)/published.done $(PAPER)/in_fold.done: $(PAPER)/%.done: configs/autism.yaml $(PAPER)/source.txt $(wildcard $(SOURCE)) | $(BIOMARK)
	$(AUTISM) --set 'data.source=$(SOURCE)' --set protocol=$* --out $(PAPER)/$*
	touch $@

$(PAPER)/report.html: $(PAPER)/published.done $(PAPER)/in_fold.done $(ASSEMBLY)
	$(BIN)/python paper/assemble.py $(PAPER) $(PAPER)/published $(PAPER)/in_fold

$(CONTROL)/noise/simulated_noise.parquet: paper/noise.py | $(BIOMARK)
	$(BIN)/python paper/noise.py $(@D)

$(CONTROL)/report.html: $(CONTROL)/noise/simulated_noise.parquet $(ASSEMBLY)
	$(AUTISM) --offline --set protocol=published --set 'title=simulated noise' --out $(CONTROL)/published \
		--set data.source=$< --set data.samples=$(<D)/samples.tsv --set batch=none --set 'covariates=[]' --set 'known_genes=[]'
	$(BIN)/python paper/assemble.py $(CONTROL) $(CONTROL)/published
