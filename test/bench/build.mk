# `make bench [INTERCEPT_LAYER=/path/to/libOpenCL.so]` measures each figure of docs/performance.md that this machine can.
BENCH := $(BUILD)/test/bench
BENCH_PROGRAMS := $(BENCH)/opencl_calls $(BENCH)/cuda_launches $(BENCH)/libcltrace.so
TEST_PROGRAMS += $(BENCH_PROGRAMS)

# The shim does not wrap what an OpenCL driver looks up, so by exporting that name these reach the real calls too.
$(BENCH)/opencl_calls: $(call objects,test/bench/opencl_calls.c test/bench/timing.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ -lOpenCL -ldl -lpthread

$(BENCH)/cuda_launches: $(call objects,test/bench/cuda_launches.c test/bench/timing.c) $(BUILD)/test/fake/nvidia/libcuda.so.1
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ -ldl -lpthread

$(BENCH)/libcltrace.so: $(call objects,test/bench/bypass.c) $(SHIM_PARTS)
	@mkdir -p $(@D)
	$(LINK_SHIM)

.PHONY: bench
bench: all $(BENCH_PROGRAMS)
	BUILD=$(BUILD) INTERCEPT_LAYER=$(INTERCEPT_LAYER) python3 test/bench/costs.py
	BUILD=$(BUILD) python3 -B test/bench/ranks.py
