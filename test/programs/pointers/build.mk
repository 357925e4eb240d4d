# Programs that misuse memory, and their healthy look-alikes.
POINTERS := $(BUILD)/test/programs/pointers
TEST_PROGRAMS += $(POINTERS)/cuda $(POINTERS)/opencl

$(POINTERS)/cuda: $(call objects,test/programs/pointers/cuda.c $(addprefix test/programs/cuda/,steps.c route_proc_address.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl

$(POINTERS)/opencl: $(call objects,test/programs/pointers/opencl.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL
