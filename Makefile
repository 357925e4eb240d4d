# `make` builds the shim and the tools; `make test-programs` builds what the tests run.
BUILD ?= build
CFLAGS ?= -O2 -g

# scripts/setup writes the CUDA paths that it found or fetched here.
-include .deps/config.mk
CUDA_HOME ?= /usr/local/cuda
CUDA_INCLUDE ?= $(CUDA_HOME)/include

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
PREPROCESS := -I. -isystem $(CUDA_INCLUDE) -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 $(CPPFLAGS)
COMPILE = $(CC) -std=gnu11 $(PREPROCESS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden -MMD -MP

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(sort $(wildcard $(1)))))
COMMON_OBJECTS := $(call objects,base/*.c format/*/*.c)
SHIM_OBJECTS := $(call objects,shim/*.c shim/*/*.c shim/*/*.S)
TOOL_OBJECTS := $(call objects,tools/*/*.c)

# Static, so that the tools start on any machine that a trace is carried to.
# Dropping unused sections drops libarchive's other formats, and the libraries that those would need.
TOOL_LIBS := -Wl,--gc-sections -l:libarchive.a -l:libnettle.a -l:libbz2.a -l:liblzma.a \
	-l:libjansson.a -l:libelf.a -l:libz.a -l:liblz4.a -l:libzstd.a -l:libstdc++.a -ldl -lpthread

.PHONY: all clean test-programs
.DELETE_ON_ERROR:
all: $(BUILD)/libcltrace.so $(BUILD)/cltrace-report $(BUILD)/cltrace

include shim/link.mk tools/manual.mk packaging/build.mk

$(BUILD)/cltrace-report: $(BUILD)/obj/tools/report.o
$(BUILD)/cltrace: $(BUILD)/obj/tools/launcher.o
$(BUILD)/cltrace-report $(BUILD)/cltrace $(BUILD)/print-manual: $(BUILD)/libtools.a $(BUILD)/libcommon.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(TOOL_LIBS)

# The assembler reads these, so the compiler does not list them.
$(BUILD)/obj/tools/emit/support.o: $(wildcard tools/emit/runtime/*.h)
$(BUILD)/obj/tools/output/html_page.o: tools/output/page.css tools/output/page.js

$(BUILD)/libcommon.a: $(COMMON_OBJECTS)
$(BUILD)/libtools.a: $(TOOL_OBJECTS)
$(BUILD)/%.a:
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/tools/cmd/explain.o: docs/findings.md

# Each fragment adds its outputs to TEST_PROGRAMS.
TEST_PROGRAMS :=
include $(wildcard examples/build.mk kernels/build.mk test/*/build.mk test/programs/*/build.mk)
test-programs: $(TEST_PROGRAMS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
