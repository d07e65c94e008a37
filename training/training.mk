# Training's packages are large (PyPI's torch brings 3 GB of CUDA libraries), so they have their own environment.
TRAIN := .cache/train
VLLM_SOURCE := .cache/vllm/vllm/version.py
TRAIN_TESTS ?= tests/training/heavy

.PHONY: install-train test-train pins-train

install-train: $(TRAIN)/installed .venv/stubs

$(TRAIN)/installed: pyproject.toml requirements-train.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(TRAIN)
	$(UV) pip install --quiet --python $(TRAIN)/bin/python --compile-bytecode -r requirements-train.txt
	$(UV) pip install --quiet --python $(TRAIN)/bin/python --no-deps --editable .
	touch $@

# vLLM's source is unpacked but not installed; the tests check our flags and routes against it.
$(VLLM_SOURCE): training/enders_training/serving/vllm_engine.py | install
	rm -rf .cache/vllm
	$(BIN)/python -m pip download --quiet --no-deps --only-binary :all: --dest .cache/vllm \
		vllm==$$($(BIN)/python -c 'from enders_training.serving.vllm_engine import VERSION; print(VERSION)')
	$(BIN)/python -c 'import glob, zipfile; wheel = zipfile.ZipFile(*glob.glob(".cache/vllm/*.whl")); \
		wheel.extractall(".cache/vllm", [name for name in wheel.namelist() if name.endswith(".py")])'
	rm .cache/vllm/*.whl

# Ray Serve's replicas listen on every interface, so these tests get a network that has only loopback.
test-train: install-train $(VLLM_SOURCE)
	HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec $(TRAIN)/bin/pytest $(TRAIN_TESTS)'

pins-train: | $(UV)
	$(UV) pip compile --quiet --universal --upgrade --python-version 3.14 --no-header --no-annotate \
		--extra train --extra ray --extra openenv --group train-tests pyproject.toml --output-file requirements-train.txt
