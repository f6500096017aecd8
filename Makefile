# Each target sets up what it needs in .venv. For example: make build SIZE=3x4 GOAL=first

PYTHON = python3
SIZE = 3x3
GOAL = last
METRIC = single
ARGS =
# Through the environment, so that the shell never reads a goal as code.
export SIZE GOAL METRIC

BIN = .venv/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
# As pip does for an ordinary install. Python may be set not to write bytecode by itself.
COMPILE = $(BIN)/python -m compileall -q builder

.PHONY: build install serve test test-more test-slow test-install lint lint-page bench bench-7x2

build: .venv/core
	@$(BIN)/slidedb build "$$SIZE" --goal "$$GOAL" --metric "$$METRIC" $(ARGS)

install: .venv/all

serve: .venv/web
	@$(BIN)/slidedb serve $(ARGS)

test: .venv/dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-more: .venv/dev
	$(BIN)/pytest -m "more and not slow" -n auto --dist worksteal $(ARGS)

test-slow: .venv/dev
	$(BIN)/pytest -m slow -n auto --dist worksteal $(ARGS)

test-install: .venv/dev
	$(BIN)/pytest -m install -n auto $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-page:
	npx --yes @biomejs/biome@2.6.11 ci --colors=off

bench: .venv/all
	@$(COMPILE)
	$(BIN)/python benchmarks/run.py $(ARGS)

bench-7x2: .venv/all
	$(BIN)/python benchmarks/run.py 7x2

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("slidedb needs Python 3.11 or later: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/pip
	@echo "Installing slidedb into .venv ..."
	@$(PIP) --editable .
	@$(COMPILE)
	@touch $@

.venv/web: pyproject.toml | $(BIN)/pip
	@echo "Installing slidedb[web,solver] into .venv ..."
	@$(PIP) --editable ".[web,solver]"
	@$(COMPILE)
	@touch .venv/core $@

.venv/all .venv/dev: .venv/%: pyproject.toml | $(BIN)/pip
	@echo "Installing slidedb[$*] into .venv ..."
	@$(PIP) --editable ".[$*]"
	@$(COMPILE)
	@touch .venv/core .venv/web .venv/all $@
