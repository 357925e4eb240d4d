# The launcher under the real Apptainer, which must be on PATH. Debian 12 has no package of it; conda-forge has.
.PHONY: test-apptainer
test-apptainer: all $(BUILD)/test/programs/cuda/opencl $(addprefix $(BUILD)/test/fake/nvidia/libnvidia-, \
		opencl.so.1 nvvm.so.4 ptxjitcompiler.so.1)
	CI=true BUILD=$(BUILD) .deps/venv/bin/python -m pytest test/apptainer/real_runtime.py
