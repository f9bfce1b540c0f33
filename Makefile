PYTHON ?= python3
BIN := .venv/bin
BUDGET ?= quick
FURTHER ?= 0
BASE ?= HEAD
COMPARISON := $(CURDIR)/build/compare-outputs
# Give OUT again to continue an interrupted `make figures` or `make paper`.
ifndef OUT
OUT := outputs/$(BUDGET)-$(shell date +%Y%m%d-%H%M%S)
endif

.PHONY: install demo test wheel-check compare-outputs figures paper gpu-check bench advice-study policy-study

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/daug run +exp=mnist_inpainting dataset=mnist_5k

# Idle OpenMP threads would otherwise spin on the other pytest worker's core.
test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist worksteal

wheel-check: install
	$(BIN)/pytest -m packaging --numprocesses 2 tests/cli/test_packaging.py

# The working tree's cases run on both versions of the package.
compare-outputs: install
	rm -rf $(COMPARISON)
	mkdir -p $(COMPARISON)/base
	git archive $(BASE) daug_cli conf | tar -x -C $(COMPARISON)/base
	mv $(COMPARISON)/base/conf $(COMPARISON)/base/daug_cli/conf
	cp -r experiments $(COMPARISON)/base/
	cd $(COMPARISON)/base && $(CURDIR)/$(BIN)/python -m experiments.recording.record ../expected --only '$(ONLY)'
	$(BIN)/python -m experiments.recording.record $(COMPARISON)/actual --expected $(COMPARISON)/expected --only '$(ONLY)'

# ONLY selects runs, such as ONLY='synthetic_claims pnl_energy'.
figures: install
	$(BIN)/python -m experiments.reproduction '$(OUT)' --budget $(BUDGET) $(if $(ONLY),--only $(ONLY))

paper:
	$(MAKE) figures BUDGET=paper

# Run it again to continue the column. ARGS is for `daug run`, such as ARGS=dataset.path=images.npz.
gpu-check: install
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("make gpu-check needs a CUDA GPU")'
	$(BIN)/pytest tests/cli/test_cuda.py tests/numerics/log_linear/test_projection.py
	$(BIN)/python -m experiments.bench classifiers
	$(BIN)/daug run +exp=pnl_table budget=paper dataset=cifar10 device=cuda out=outputs/gpu-check \
		estimator.classifier.capture=true estimator.classifier.streams=3 $(ARGS)

bench: install
	$(BIN)/python -m experiments.bench $(ONLY)

advice-study: install
	$(BIN)/pip install --quiet --editable '.[study]'
	$(BIN)/python -m experiments.advice_study outputs/advice-study$(if $(QUICK),-quick) $(FURTHER) $(if $(QUICK),--quick)

# Run it again to continue. ONLY selects parts, such as ONLY='probe cnn', and SIZE reduces fine-tuning.
policy-study: install
	$(BIN)/python -m experiments.policy_study outputs/policy-study $(if $(ONLY),--parts $(ONLY)) \
		$(if $(SIZE),--finetuning-size $(SIZE))
