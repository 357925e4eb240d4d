# One program that takes its OpenCL steps from the command line.
TEST_PROGRAMS += $(BUILD)/test/programs/opencl/steps

$(BUILD)/test/programs/opencl/steps: $(call objects,test/programs/opencl/*.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL -lpthread
