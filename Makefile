PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n logical --maxprocesses 4 --dist loadgroup --no-loadscope-reorder
CLUSTER_TESTS := tests/runtime/test_jobs.py

.PHONY: demo test test-cluster test-quick lint benchmark gpu-check

demo: .venv/.installed
	$(BIN)/crackdist demo --out out/demo

test: .venv/.installed-dev browser
	$(PYTEST) --ignore $(CLUSTER_TESTS)

# Alone, since Ray takes a starved node for a lost one.
test-cluster: .venv/.installed-dev
	$(BIN)/python -m pytest $(CLUSTER_TESTS)

test-quick: .venv/.installed-dev
	$(PYTEST) -m "not slow"

lint: .venv/.installed-dev node_modules
	npm run --silent lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks.inspection $(PHOTOS) $(if $(BESIDE),--beside $(BESIDE))

gpu-check: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks.gpu_checks $(PHOTOS)

node_modules: package-lock.json
	npm ci --silent
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

# The pages' tests drive Chromium and Firefox. Only root can install them; for others those tests skip without.
.PHONY: browser
browser:
	@(command -v chromium && command -v firefox-esr) >/dev/null || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null \
		|| (apt-get update -qq && apt-get install -y -qq chromium firefox-esr)
