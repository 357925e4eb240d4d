# An nvcc program for exact replay. Its code is packed, as that of large libraries is.
ifneq ($(NVCC),)
TEST_PROGRAMS += $(BUILD)/test/programs/capture/linked
endif

$(BUILD)/test/programs/capture/linked: test/programs/capture/linked.cu
	@mkdir -p $(@D)
	$(NVCC) -gencode arch=compute_80,code=compute_80 -gencode arch=compute_90,code=sm_90 -Xfatbin -compress-all -o $@ $<
