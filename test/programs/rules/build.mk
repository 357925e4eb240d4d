# The rules' unit tests make their models by hand, so what would read a trace's bytes is replaced.
RULES_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/rules*_test.c))
$(RULES_TESTS): override LDFLAGS += $(BUILD)/obj/test/programs/rules/story.o \
	-Wl,--wrap=blob_bytes,--wrap=blob_size,--wrap=blob_is_whole,--wrap=call_describe
$(RULES_TESTS): $(BUILD)/obj/test/programs/rules/story.o
