# A program that makes numbered calls as fast as it can, the empty API that takes them, and a checker of its traces.
JOURNAL := $(BUILD)/test/programs/journal
JOURNAL_PROGRAMS := $(JOURNAL)/libnumbered.so $(JOURNAL)/caller $(JOURNAL)/audit
TEST_PROGRAMS += $(JOURNAL_PROGRAMS)

$(JOURNAL)/libnumbered.so: test/programs/journal/numbered.c
	@mkdir -p $(@D)
	$(COMPILE) -fvisibility=default -shared -o $@ $<

$(JOURNAL)/caller: test/programs/journal/caller.c $(JOURNAL)/libnumbered.so
	$(COMPILE) -o $@ $< -L$(@D) -lnumbered -Wl,-rpath,'$$ORIGIN' -lpthread

$(JOURNAL)/audit: $(BUILD)/obj/test/programs/journal/audit.o $(BUILD)/libtools.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(TOOL_LIBS)
