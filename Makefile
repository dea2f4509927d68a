PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint browser lock messages examples fuzz bench bench-browser bench-tally test-spark test-container test-proxy

run: $(VENV)/.app
	$(BIN)/evalcore app

test: $(VENV)/.dev browser
	$(BIN)/python -m pytest -n auto --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

$(VENV)/.dev: $(VENV)/.app tests/requirements.txt
	$(BIN)/python -m pip install --quiet -r tests/requirements.txt
	touch $@

# The Chromium on PATH; else Debian's, for root; else Playwright's own.
browser: $(VENV)/.dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && [ "$$(. /etc/os-release && echo $$ID)" = debian ] \
			&& apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install --with-deps chromium

COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock"
lock:
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o tests/requirements.txt

# Brings every catalogue up to date with the source.
messages: $(VENV)/.dev
	$(BIN)/pybabel -q extract -F pyproject.toml --add-location=file -o $(VENV)/messages.pot .
	for catalogue in evalcore/locale/*.po; do $(BIN)/pybabel -q update -i $(VENV)/messages.pot -o $$catalogue \
		-l $$(basename $$catalogue .po) --no-wrap --ignore-obsolete --ignore-pot-creation-date; done

fuzz: $(VENV)/.dev
	$(BIN)/python -m tests.fuzzing 600

examples: $(VENV)/.dev
	$(BIN)/python -m evalcore.examples.make

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

bench-browser: browser
	$(BIN)/python -m benchmarks.browser $(ARGS)

bench-tally: $(VENV)/.dev
	$(BIN)/python -m benchmarks --parts tally forecasts

test-spark:
	$(PYTHON) -m venv .venv-spark
	.venv-spark/bin/python -m pip install --quiet -e '.[spark]' pytest
	.venv-spark/bin/python -m pytest --noconftest tests/test_tally_spark.py

test-container: browser
	$(BIN)/python -m pytest tests/deployment/check_container.py

test-proxy: browser
	$(BIN)/python -m pytest tests/deployment/check_proxy.py
