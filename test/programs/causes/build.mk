ifneq ($(NVCC),)
TEST_PROGRAMS += $(BUILD)/test/programs/causes/runtime
endif

$(BUILD)/test/programs/causes/runtime: test/programs/causes/runtime.cu
	@mkdir -p $(@D)
	$(NVCC) -gencode arch=compute_75,code=compute_75 -o $@ $<
