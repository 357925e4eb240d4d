# Scenarios for the parts of OpenCL beyond building and launching, and a driver's event callbacks in miniature.
OPENCL_API := $(BUILD)/test/programs/opencl_api
TEST_PROGRAMS += $(OPENCL_API)/scenarios $(OPENCL_API)/libfailing_events.so

$(OPENCL_API)/scenarios: $(call objects,$(addprefix test/programs/opencl_api/,main.c memory.c objects.c events.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL

$(OPENCL_API)/libfailing_events.so: $(call objects,test/programs/opencl_api/failing_events.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -lpthread
