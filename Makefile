PYTHON ?= python3
BIN := .venv/bin
export VIDEO QUERY

.PHONY: demo test lint light

demo: .venv/installed-light
	@$(BIN)/python examples/demo.py

test: .venv/installed $(if $(shell command -v npm),node_modules/installed)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2

lint: .venv/installed node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	$(BIN)/python .ci/openapi.py | node_modules/.bin/openapi-typescript --output build/api.d.ts
	node_modules/.bin/tsc

# Installs the wheel as a user would, away from the checkout, and runs the main job there.
light:
	$(PYTHON) .ci/light.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed-light: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev,mcp,ray,research,screen,train]"
	touch $@

# Only the checks of the viewer's page need these.
node_modules/installed: package.json
	npm install --silent --no-audit --no-fund
	touch $@
