PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e

.PHONY: demo lab test test-browser test-pretrained bench gpu results

demo: $(VENV)/.base
	$(BIN)/python -m restyle.demo

lab: $(VENV)/.base
	$(BIN)/restyle lab

# One thread a process: the two test workers, and the kernels that they start, share few cores.
test: export OMP_NUM_THREADS = 1
test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && RESTYLE_OUTPUTS=$$scratch \
		$(BIN)/pytest -q -n 2 --dist loadgroup --nbval-lax --nbval-current-env notebooks tests

test-browser: $(VENV)/.dev
	CI=true $(BIN)/pytest -q -m "" tests/views/test_browser.py

test-pretrained: $(VENV)/.pretrained
	$(BIN)/pytest -q -m pretrained

bench: $(VENV)/.pretrained
	$(BIN)/restyle run params/benchmark.yaml $(BENCH)

gpu: $(VENV)/.pretrained
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'torch sees no GPU'"
	$(BIN)/pytest -q -m gpu
	$(MAKE) bench BENCH="--set device=cuda --out outputs/benchmark-gpu"

results: $(VENV)/.base
	$(BIN)/python tools/results.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) . && touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[dev,sweep]" && touch $@ $(VENV)/.base

$(VENV)/.pretrained: $(VENV)/.dev
	$(INSTALL) ".[pretrained]" && touch $@
