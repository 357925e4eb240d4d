# An nvcc program that uses the less common parts of CUDA.
ifneq ($(NVCC),)
TEST_PROGRAMS += $(BUILD)/test/programs/stacks/features
endif

$(BUILD)/test/programs/stacks/features: test/programs/stacks/features.cu
	@mkdir -p $(@D)
	$(NVCC) -gencode arch=compute_80,code=compute_80 --default-stream per-thread -o $@ $<
