# The program that scripts/demo traces.
EXAMPLES := $(BUILD)/examples/saxpy
TEST_PROGRAMS += $(EXAMPLES)

.PHONY: examples
examples: $(EXAMPLES)

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -lOpenCL
