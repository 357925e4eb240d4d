TEST_PROGRAMS += $(BUILD)/test/programs/call_table/print

$(BUILD)/test/programs/call_table/print: $(call objects,test/programs/call_table/*.c) $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
