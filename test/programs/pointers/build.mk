# Programs that misuse memory, and their healthy look-alikes.
POINTERS := $(BUILD)/test/programs/pointers
TEST_PROGRAMS += $(POINTERS)/cuda $(POINTERS)/opencl $(POINTERS)/loop $(POINTERS)/near

$(POINTERS)/cuda $(POINTERS)/loop $(POINTERS)/near: $(POINTERS)/%: $(BUILD)/obj/test/programs/pointers/%.o \
		$(call objects,$(addprefix test/programs/cuda/,steps.c route_proc_address.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl -lpthread

$(POINTERS)/opencl: $(call objects,test/programs/pointers/opencl.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL
