PYTHON ?= python3
# Where to get PyTorch, such as the index of its CPU builds; see docs/install.md.
TORCH_INDEX ?=
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint lowest

run: .venv/.installed
	$(BIN)/whodunit

test: .venv/.installed-dev
	$(BIN)/pytest -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The quick tests, with each dependency at the lowest version that pyproject.toml allows. PyTorch is
# left as it is, since its older builds come only with gigabytes of CUDA.
lowest: .venv/.installed-dev
	sed -nE '/^dependencies/,/^]/s/^ *"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml \
		| grep -v '^torch=' > .venv/lowest.txt
	rm -rf .venv/lowest
	$(BIN)/pip install --quiet --no-compile --target .venv/lowest --requirement .venv/lowest.txt
	PYTHONPATH=$(CURDIR)/.venv/lowest $(BIN)/pytest --disable-plugin-autoload -p xdist \
		-n auto -m "not slow and not browser"

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --quiet torch==2.13.0 --index-url $(TORCH_INDEX))
	$(PIP) --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP) --editable ".[dev]"
	touch $@
