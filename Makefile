PYTHON ?= python3
BIN := .venv/bin
export VIDEO QUERY

.PHONY: demo test lint

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: .venv/installed $(if $(shell command -v npm),node_modules/installed)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2

lint: .venv/installed node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev,mcp,research,ray,screen]"
	touch $@

# Only the checks of the viewer's page need these.
node_modules/installed: package.json
	npm install --silent --no-audit --no-fund
	touch $@
