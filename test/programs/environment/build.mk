# One program that reaches each GPU API through dlopen, in the order of its command line.
TEST_PROGRAMS += $(BUILD)/test/programs/environment/seek

$(BUILD)/test/programs/environment/seek: $(call objects,test/programs/environment/seek.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl
