# Programs that use the run-time compilers. The Python ones beside them find the toolkit through the `toolkit` link.
COMPILER_PROGRAMS := $(BUILD)/test/programs/compilers
COMPILER_TEST_PROGRAMS := $(COMPILER_PROGRAMS)/libreleases.so

ifneq ($(wildcard $(CUDA_HOME)/lib64/libnvrtc.so),)
ifneq ($(wildcard $(CUDA_HOME)/lib64/libnvJitLink.so),)
COMPILER_TEST_PROGRAMS += $(COMPILER_PROGRAMS)/linked
endif
COMPILER_TEST_PROGRAMS += $(COMPILER_PROGRAMS)/toolkit
endif
TEST_PROGRAMS += $(COMPILER_TEST_PROGRAMS)

$(COMPILER_PROGRAMS)/toolkit:
	@mkdir -p $(@D)
	ln -sfn $(abspath $(CUDA_HOME)/lib64) $@

$(COMPILER_PROGRAMS)/linked: $(BUILD)/obj/test/programs/compilers/linked.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(abspath $(CUDA_HOME)/lib64) -lnvrtc -lnvJitLink

$(COMPILER_PROGRAMS)/libreleases.so: $(BUILD)/obj/test/programs/compilers/releases.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^

.PHONY: compiler-test-programs
compiler-test-programs: $(COMPILER_TEST_PROGRAMS)
