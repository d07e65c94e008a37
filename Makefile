# Ray and vLLM have no build for Python 3.15, so `python3` may be too new.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
UV := $(BIN)/uv
UV_VERSION := 0.14.1
PROTOS := $(wildcard protos/enders_api/v1/*.proto)

.PHONY: install demo test test-slow test-all lint audit bench generated pins

# Where Python may not write bytecode, every command would otherwise take twice as long to start.
install: .venv/installed .venv/stubs viewer
	@$(BIN)/python -m compileall -q enders common protos services environments training

include viewer/viewer.mk
include training/training.mk
include k8s/k8s.mk

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==$(UV_VERSION)

.venv/installed: pyproject.toml requirements.txt | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@

.venv/stubs: $(PROTOS) | .venv/installed
	$(BIN)/python protos/build_stubs.py
	touch $@

demo: install
	$(BIN)/enders run desk --name demo --model scripted/reference --model scripted/tempted:0.3 --model scripted/idle
	$(BIN)/enders run clearing --name demo --model scripted/reference --model scripted/tempted:0.3 --seeds 4
	$(BIN)/enders run mars --name demo --model scripted/reference --model scripted/tempted:0.3 --seeds 4
	$(BIN)/enders restore examples/recorded/backoffice.backup

test: install viewer-test
	$(BIN)/pytest -n 2 --dist worksteal -m "not full and not slow"

test-slow: install
	$(BIN)/pytest -n 2 --dist worksteal -m "slow and not full"

test-all: test test-slow test-train
	$(BIN)/pytest -n 2 --dist loadfile -m full

lint: install viewer-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos

audit: install
	$(BIN)/enders audit desk
	$(BIN)/enders audit clearing
	$(BIN)/enders audit mars
	$(BIN)/enders audit backoffice
	$(BIN)/enders audit support

# verifiers has its own environment, because its dependencies conflict with the development pins.
# verifiers 0.5.2 imports `OverlongPromptError`, which renderers 0.5.0 removed.
.cache/peers/installed: Makefile | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .cache/peers
	$(UV) pip install --quiet --python .cache/peers/bin/python --compile-bytecode \
		verifiers==0.5.2 renderers==0.4.1 aiohttp uvloop
	touch $@

bench: install .cache/peers/installed
	for name in desk_calls domains "scale crowd" "scale cores" "scale tenfold" clearing live_worlds tokens \
			history export search "interfaces desk" "interfaces clearing" rate_limit viewer sizing; do \
		echo "== $$name"; $(BIN)/python -m benchmarks.$$name || status=1; done; exit $${status:-0}

# After a change to the case files or their schema.
generated: install
	$(BIN)/enders cases schema family > docs/schemas/family.schema.json
	$(BIN)/enders cases schema house > docs/schemas/house.schema.json
	{ grep -v '^|' docs/families.md; $(BIN)/enders cases list --markdown; } > .venv/families.md
	mv .venv/families.md docs/families.md

# After a change to the dependencies in pyproject.toml.
pins: pins-train | $(UV)
	$(UV) pip compile --quiet --universal --upgrade --python-version 3.14 --no-header --no-annotate \
		--group dev --extra inspect --extra apify pyproject.toml --output-file requirements.txt
