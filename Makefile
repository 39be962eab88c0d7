PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: all check docs pages test clean

all: check docs

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

check: $(INSTALLED)
	$(BIN)/symverify check proofs

# -E, because Sphinx does not know that a change to symverify itself can change every page.
docs: $(INSTALLED)
	$(BIN)/sphinx-build -q -W -E docs docs/_build/html
	@echo "The site is at $(CURDIR)/docs/_build/html/index.html"

# Opens every page offline. It needs chromium on the PATH.
pages: docs
	$(BIN)/python -m pip install --quiet --disable-pip-version-check playwright
	$(BIN)/python tests/faces/check_pages.py docs/_build/html --screenshots docs/_build/screenshots

test: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto

clean:
	rm -rf docs/_build build dist
