# The scenario programs for NVIDIA's drivers. None has a run path: the tests choose the fake or the real driver.
CUDA_PROGRAMS := $(BUILD)/test/programs/cuda
CUDA_SCENARIO_SOURCES := $(addprefix test/programs/cuda/,main.c steps.c loading.c launching.c misuse.c contract.c)
CUDA_SCENARIO_OBJECTS := $(call objects,$(CUDA_SCENARIO_SOURCES))
CUDA_ROUTE_OBJECTS := $(BUILD)/obj/test/programs/cuda

# The linked route calls through the import table, so it needs objects of its own.
$(CUDA_ROUTE_OBJECTS)/linked/%.o: test/programs/cuda/%.c
	@mkdir -p $(@D)
	$(COMPILE) -DROUTE_LINKED -c -o $@ $<

$(CUDA_ROUTE_OBJECTS)/route_per_thread.o: test/programs/cuda/route_proc_address.c
	@mkdir -p $(@D)
	$(COMPILE) -DSTREAM_FLAG=CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM -c -o $@ $<

CUDA_LOOKUP_ROUTES := $(addprefix $(CUDA_PROGRAMS)/,dlsym proc_address per_thread)
$(CUDA_LOOKUP_ROUTES): $(CUDA_PROGRAMS)/%: $(CUDA_ROUTE_OBJECTS)/route_%.o $(CUDA_SCENARIO_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl

$(CUDA_PROGRAMS)/linked: $(addprefix $(CUDA_ROUTE_OBJECTS)/linked/,$(notdir $(CUDA_SCENARIO_OBJECTS))) $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(CUDA_PROGRAMS)/opencl: $(CUDA_ROUTE_OBJECTS)/opencl.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL

$(CUDA_PROGRAMS)/module_loader.so: $(CUDA_ROUTE_OBJECTS)/module_loader.o $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^

# runtime-sm_90 holds only that machine code, and runtime-compute_75 only PTX.
ifneq ($(NVCC),)
CUDA_RUNTIME_PROGRAMS := $(addprefix $(CUDA_PROGRAMS)/runtime-,$(CUBIN_ARCHITECTURES:%=sm_%) compute_75)
endif
$(CUDA_RUNTIME_PROGRAMS): $(CUDA_PROGRAMS)/runtime-%: test/programs/cuda/runtime.cu kernels/scale.cu
	@mkdir -p $(@D)
	$(NVCC) -I. -gencode arch=$(subst sm_,compute_,$*),code=$* -o $@ $<

CUDA_TEST_PROGRAMS := $(CUDA_LOOKUP_ROUTES) $(addprefix $(CUDA_PROGRAMS)/,linked opencl module_loader.so) $(CUDA_RUNTIME_PROGRAMS)
TEST_PROGRAMS += $(CUDA_TEST_PROGRAMS)

# All that the CUDA tests need besides `make`: a build folder with these can be copied to a machine with a GPU.
.PHONY: cuda-test-programs
cuda-test-programs: $(CUDA_TEST_PROGRAMS) $(KERNEL_IMAGES) $(FAKE_NVIDIA_DRIVER)
