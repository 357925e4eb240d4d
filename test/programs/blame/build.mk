# One set of scenarios, built once for each API, and the program that times a launch.
BLAME := $(BUILD)/test/programs/blame
blame_objects = $(call objects,$(1) $(addprefix test/programs/blame/,support.c $(2).c))
BLAME_PROGRAMS := $(addprefix $(BLAME)/,cuda opencl launch_cost)
BLAME_HIP := $(if $(shell command -v $(or $(HIPCC),hipcc)),$(BLAME)/hip $(BUILD)/kernels/blame.hipfb)
TEST_PROGRAMS += $(BLAME_PROGRAMS) $(BLAME_HIP) $(BLAME)/libdawdle.so

$(BLAME)/cuda: $(call blame_objects,test/programs/blame/main.c,cuda) $(FAKE_CUDA)
$(BLAME)/launch_cost: $(call blame_objects,test/bench/blame_launch_cost.c,cuda) $(FAKE_CUDA)
$(BLAME)/opencl: $(call blame_objects,test/programs/blame/main.c,opencl)
$(BLAME)/opencl: BLAME_LIBS := -lOpenCL

$(BLAME)/hip: $(call blame_objects,test/programs/blame/main.c,hip)
$(BLAME)/hip: BLAME_LIBS := -lamdhip64

$(BUILD)/kernels/blame.hipfb: kernels/blame.hip
	@mkdir -p $(@D)
	$(HIP_COMPILE) --genco -o $@ $<

$(BLAME_PROGRAMS) $(BLAME)/hip:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(BLAME_LIBS) -lpthread

$(BLAME)/libdawdle.so: $(call objects,test/programs/blame/dawdle.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -ldl

.PHONY: blame-test-programs
blame-test-programs: $(BLAME_PROGRAMS) $(BLAME_HIP)
