PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Debian keeps mosquitto here, off the PATH of every user but root.
export PATH := $(PATH):/usr/sbin
# The tests start hundreds of processes, and each would compile every module anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: .venv/.demo
	$(BIN)/stethos demo $(ARGS)

# Under CI, what cannot be installed or run is a failure. Elsewhere it is left out, and named at the end.
# Many tests wait for servers, so three workers keep two cores busy. More threads would only spin.
test: .venv/.test
	$(BIN)/python scripts/stack.py install $(if $(CI),,--partial)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest $(or $(ARGS),-m "not thorough" --numprocesses 3 --dist loadgroup --no-loadscope-reorder)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python scripts/stack.py install
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

EXTRAS_demo :=
EXTRAS_test := [train,opcua,ros,dev]
EXTRAS_bench := [train,opcua,ros,dev,bench]

.venv/.demo .venv/.test .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.$(EXTRAS_$*)' $(if $(CI),--no-compile)
	touch $@
