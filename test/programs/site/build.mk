# Programs that call the driver from awkward places, and one that prints the whole of each recorded site.
SITE_PROGRAMS := $(BUILD)/test/programs/site
SITE_OBJECTS := $(BUILD)/obj/test/programs/site
SITE_TEST_PROGRAMS := $(addprefix $(SITE_PROGRAMS)/,stacks stacks-unoptimized print_sites)
TEST_PROGRAMS += $(SITE_TEST_PROGRAMS)

$(SITE_OBJECTS)/stacks-unoptimized.o: test/programs/site/stacks.c
	@mkdir -p $(@D)
	$(COMPILE) -O0 -c -o $@ $<

$(addprefix $(SITE_PROGRAMS)/,stacks stacks-unoptimized): $(SITE_PROGRAMS)/%: $(SITE_OBJECTS)/%.o $(SITE_OBJECTS)/frames.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl -lpthread

$(SITE_PROGRAMS)/print_sites: $(SITE_OBJECTS)/print_sites.o $(BUILD)/libtools.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(TOOL_LIBS)

.PHONY: site-test-programs
site-test-programs: $(SITE_TEST_PROGRAMS) $(FAKE_NVIDIA_DRIVER)
