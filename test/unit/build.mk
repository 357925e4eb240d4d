# Every test/unit/*_test.c is one cmocka program, linked against the tools' modules.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/*_test.c))
TEST_PROGRAMS += $(UNIT_TESTS)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libtools.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(filter $(SHIM_OBJECTS),$^) \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(TOOL_LIBS) -lcmocka

$(BUILD)/test/unit/format_test: $(call objects,$(addprefix shim/record/,journal.c frame.c clock.c file.c))
$(BUILD)/test/unit/old_glibc_test: $(call objects,shim/host/old_glibc.c)
