# OpenACC and OpenMP programs with device code for NVIDIA, where GCC has its offload compiler.
OFFLOAD_PROGRAMS := $(BUILD)/test/programs/offload
OFFLOAD_SOURCES := test/programs/offload
OFFLOAD_CC ?= gcc
OFFLOAD_COMPILE = $(OFFLOAD_CC) -std=gnu11 -I. $(WARNINGS) -O1 -g -fPIC -fcf-protection=none -fno-stack-protector
# GCC 12 links in a table that has text relocations.
FOR_NVIDIA := -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -Wl,-z,notext

# GCC offloads only one kind of directive in a program, and ignores the other.
OFFLOAD_DIRECTIVES := $(addprefix $(OFFLOAD_PROGRAMS)/,openacc openmp openmp-host-only)
$(OFFLOAD_PROGRAMS)/openacc: OFFLOAD_FLAGS := -fopenacc $(FOR_NVIDIA)
$(OFFLOAD_PROGRAMS)/openmp: OFFLOAD_FLAGS := -fopenmp $(FOR_NVIDIA)
$(OFFLOAD_PROGRAMS)/openmp-host-only: OFFLOAD_FLAGS := -fopenmp -foffload=disable
$(OFFLOAD_DIRECTIVES): $(OFFLOAD_SOURCES)/directives.c
	@mkdir -p $(@D)
	$(OFFLOAD_COMPILE) -Wno-unknown-pragmas -Wno-unused-parameter $(OFFLOAD_FLAGS) -o $@ $<

$(OFFLOAD_PROGRAMS)/libsolver.so: $(addprefix $(OFFLOAD_SOURCES)/,solver.c address.c solver.h runtime.h)
	@mkdir -p $(@D)
	$(OFFLOAD_COMPILE) -fopenacc $(FOR_NVIDIA) -shared -o $@ $(filter %.c,$^)

# The runtime that the programs were built for, so that a build folder can be copied to a machine with a GPU.
OFFLOAD_RUNTIME := $(addprefix $(OFFLOAD_PROGRAMS)/runtime/,libgomp.so.1 libgomp-plugin-nvptx.so.1)
$(OFFLOAD_RUNTIME):
	@mkdir -p $(@D)
	cp -L $(shell $(OFFLOAD_CC) -print-file-name=$(@F)) $@

# As in a Python wheel: a copy of the runtime under another soname, for which no GPU plugin is installed.
$(OFFLOAD_PROGRAMS)/libgomp-1.so: $(OFFLOAD_PROGRAMS)/runtime/libgomp.so.1
	LC_ALL=C sed 's/libgomp\.so\.1/$(@F)/g; s/nvptx/other/g' $< >$@

$(OFFLOAD_PROGRAMS)/libwheel.so: $(OFFLOAD_SOURCES)/address.c $(OFFLOAD_PROGRAMS)/libgomp-1.so
	$(OFFLOAD_COMPILE) -shared -o $@ $^ -Wl,-rpath,'$$ORIGIN'

$(OFFLOAD_PROGRAMS)/accumulator: $(OFFLOAD_SOURCES)/accumulator.c
	@mkdir -p $(@D)
	$(OFFLOAD_COMPILE) -DLIBRARY -shared -o $(@D)/libaccumulator.so $<
	$(OFFLOAD_COMPILE) -o $@ $< -L$(@D) -laccumulator -Wl,-rpath,'$$ORIGIN'

# The fake driver, with what libgomp's plugin needs beyond it. driver.c has the cuLaunchKernel of this one.
FAKE_LAUNCH := $(call objects,test/fake/cuda/launch.c)
$(BUILD)/obj/$(OFFLOAD_SOURCES)/plain_launch.o: $(FAKE_LAUNCH)
	@mkdir -p $(@D)
	objcopy --redefine-sym cuLaunchKernel=launch_plainly $< $@

$(OFFLOAD_PROGRAMS)/driver/libcuda.so.1: $(BUILD)/obj/$(OFFLOAD_SOURCES)/plain_launch.o $(filter-out $(FAKE_LAUNCH), \
		$(call objects,$(OFFLOAD_SOURCES)/driver.c test/fake/cuda/*.c base/array.c base/map.c format/image/*.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,-soname,$(@F),-Bsymbolic,-z,defs -ldl -lpthread

ifneq ($(wildcard $(shell $(OFFLOAD_CC) -print-prog-name=accel/nvptx-none/mkoffload)),)
OFFLOAD_TEST_PROGRAMS := $(OFFLOAD_RUNTIME) $(OFFLOAD_DIRECTIVES) $(FAKE_NVIDIA_DRIVER) \
	$(addprefix $(OFFLOAD_PROGRAMS)/,accumulator libsolver.so libwheel.so driver/libcuda.so.1)
endif
TEST_PROGRAMS += $(OFFLOAD_TEST_PROGRAMS)

.PHONY: offload-test-programs
offload-test-programs: $(OFFLOAD_TEST_PROGRAMS) $(addprefix $(BUILD)/test/programs/cuda/,proc_address linked)
