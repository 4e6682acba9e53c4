PYTHON ?= python3
MAMBA ?= micromamba
BIN := .venv/bin
OMSURROGATE := $(BIN)/omsurrogate

.PHONY: demo test test-oldest test-stack lint model su2

# ADODG Case 2, into demo/. SU2 confirms the result wherever it can be installed.
demo: .venv/installed
	confirm=$$($(OMSURROGATE) install su2 >&2 && echo --confirm su2); \
	$(OMSURROGATE) optimize rae2822 --mach 0.734 --reynolds 6.5e6 --cl 0.824 --cm-min -0.092 \
		--nose-radius none --out demo --overwrite $$confirm

test: su2
	$(BIN)/pytest -n auto

# What OpenMDAO's internals can break, on the oldest releases that are supported.
test-oldest: build/oldest/installed su2
	PYTHONPATH=$(CURDIR)/build/oldest $(BIN)/pytest -n auto -m internals \
		$$(grep -l mark.internals tests/test_*.py)

# IPOPT and MPhys in the environment of environment.yml; pyGeo too, if it is on the PYTHONPATH.
test-stack: build/stack/installed su2
	build/stack/bin/pytest -n auto $(addprefix tests/test_,mphys.py optimizers.py pygeo.py)
	build/stack/bin/pytest tests/test_benchmark.py -k ipopt

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The shipped model, from data/.
model: .venv/installed
	$(OMSURROGATE) train data --settings data/base.toml --out build/euler.safetensors --overwrite
	$(OMSURROGATE) transfer data --settings data/adapter.toml --model build/euler.safetensors \
		--out build/turbulent.safetensors --overwrite
	$(OMSURROGATE) transfer data --settings data/laminar.toml --model build/turbulent.safetensors \
		--out omsurrogate/surrogate/models/default.safetensors --overwrite

su2: .venv/installed
	$(OMSURROGATE) install su2

# torch is held at the release that the shipped model and the published figures were made with.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	touch $@

build/oldest/installed: .venv/installed
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(@D) openmdao==3.41.0 numpy==1.26.4
	touch $@

build/stack/installed: environment.yml pyproject.toml
	$(MAMBA) create --quiet --yes --prefix $(CURDIR)/$(@D) --file environment.yml
	touch $@
