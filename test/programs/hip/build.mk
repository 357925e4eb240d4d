# Programs that hipcc builds, and a fake libamdhip64 for them. Tests choose the fake or the installed runtime.
HIPCC ?= $(shell command -v hipcc)
HIP_RUNTIME ?= $(wildcard $(shell $(CC) -print-file-name=libamdhip64.so))
HIP_PROGRAMS := $(BUILD)/test/programs/hip
HIP_COMPILE = $(HIPCC) -I. -O1 -Wall -Wno-unused-result --offload-arch=gfx90a --offload-arch=gfx1030
FAKE_HIP := $(BUILD)/test/fake/hip
FAKE_HIP_OBJECTS := $(call objects,test/fake/hip/*.c base/array.c base/map.c format/image/*.c)

$(HIP_PROGRAMS)/scenarios: test/programs/hip/scenarios.hip $(wildcard test/programs/hip/*.h)
	@mkdir -p $(@D)
	$(HIP_COMPILE) -o $@ $< -ldl

# In early releases of ROCm 5, hiprtc is a part of the runtime.
$(HIP_PROGRAMS)/compile: test/programs/hip/compile.hip
	@mkdir -p $(@D)
	$(HIP_COMPILE) -o $@ $< $(if $(wildcard $(dir $(HIP_RUNTIME))libhiprtc.so),-lhiprtc)

$(HIP_PROGRAMS)/kernels.hipfb: test/programs/hip/kernels.h
	@mkdir -p $(@D)
	$(HIP_COMPILE) --genco -x hip -o $@ $<

# The programs ask for the installed runtime's symbol versions and soname, so the fake takes both from it.
$(FAKE_HIP)/versions.map: $(HIP_RUNTIME)
	@mkdir -p $(@D)
	nm -D --defined-only $< | awk -F '[ @]+' '$$4 { names[$$4] = names[$$4] " " $$3 ";" } \
		END { for (version in names) print version " { global:" names[version] " };" }' >$@

$(FAKE_HIP)/rocm5/libamdhip64.so: $(filter-out %/later.o,$(FAKE_HIP_OBJECTS))
$(FAKE_HIP)/later/libamdhip64.so: $(FAKE_HIP_OBJECTS)
$(FAKE_HIP)/%/libamdhip64.so: $(FAKE_HIP)/versions.map
	@mkdir -p $(@D)
	soname=$$(objdump -p $(HIP_RUNTIME) | awk '$$1 == "SONAME" { print $$2 }') && ln -sf $(@F) $(@D)/$$soname && \
		$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) \
		-Wl,-soname,$$soname,-Bsymbolic,-z,defs,--version-script=$(FAKE_HIP)/versions.map

ifneq ($(and $(HIPCC),$(HIP_RUNTIME)),)
HIP_TEST_PROGRAMS := $(addprefix $(HIP_PROGRAMS)/,scenarios compile kernels.hipfb) \
	$(addprefix $(FAKE_HIP)/,rocm5/libamdhip64.so later/libamdhip64.so)
endif
TEST_PROGRAMS += $(HIP_TEST_PROGRAMS)

.PHONY: hip-test-programs
hip-test-programs: $(HIP_TEST_PROGRAMS)
