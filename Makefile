PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
# The official MicroPython image if it can be had, and otherwise one built from Debian's sources.
WITH_IMAGE = image=$$($(BIN)/python tools/find_image.py || tools/build-pico-image) && PICO_IMAGE=$$image

.PHONY: help install demo emulators test test-long conformance lint bench papers reference diagrams

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: .venv/installed ## set up .venv with the receptron command

demo: .venv/installed ## run the paper's cube and the XOR network on the virtual board
	@$(BIN)/receptron demo

emulators: .venv/dev-installed ## set up the tests' emulated Pico 2
	$(BIN)/python tools/pico2/install.py
	test -n "$(PICO2_IMAGE)" || tools/build-pico-image --board RPI_PICO2

test: emulators ## every test, on the emulated Pico and Pico 2 too
	tools/install-test-programs
	$(WITH_IMAGE) $(PYTEST)

test-long: emulators ## the exhaustive sweeps
	$(WITH_IMAGE) $(PYTEST) -m long

conformance: .venv/dev-installed ## the conformance suite on your own board: DEVICE=PORT
	@test -n "$(DEVICE)" || { echo "name the board: make conformance DEVICE=/dev/ttyACM0"; exit 2; }
	$(BIN)/pytest tests/conformance --device "$(DEVICE)"

lint: .venv/dev-installed ## ruff on all code, mypy on the source, and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/bench-installed ## time every path beside the peers: DATA=FOLDER EMLEARN=emlearn_trees.mpy
	$(WITH_IMAGE) $(BIN)/python -m tools.bench --data "$(DATA)" $(if $(EMLEARN),--emlearn "$(EMLEARN)") $(PARTS)

papers: .venv/dev-installed ## write both papers' tables and figures to build/papers
	$(BIN)/python -m tools.papers build/papers

reference: .venv/installed ## write the config and command references, and the JSON Schema
	$(BIN)/python -m tools.reference

diagrams: .venv/dev-installed ## draw the tutorials' wiring diagrams
	$(BIN)/python -m tools.diagrams

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[flash]'
	@touch $@

.venv/%-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ .venv/installed
