PYTHON ?= python3
BIN := .venv/bin
OMSURROGATE := $(BIN)/omsurrogate

.PHONY: demo test lint model su2

# ADODG Case 2, into demo/.
demo: su2
	$(OMSURROGATE) optimize rae2822 --mach 0.734 --reynolds 6.5e6 --cl 0.824 --cm-min -0.092 \
		--out demo --overwrite

test: su2
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The shipped model, from data/.
model: .venv/installed
	$(OMSURROGATE) train data --recipe data/base.toml --out build/euler.safetensors --overwrite
	$(OMSURROGATE) transfer data --recipe data/adapter.toml --model build/euler.safetensors \
		--out omsurrogate/surrogate/models/default.safetensors --overwrite

su2: .venv/installed
	$(OMSURROGATE) install su2

# torch is held at the release that the shipped model and the published figures were made with.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	touch $@
