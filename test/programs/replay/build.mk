# Programs whose traces the replay tests repeat, and what stands in for the traces and drivers that they cannot have.
REPLAY_PROGRAMS := $(BUILD)/test/programs/replay
REPLAY_OBJECTS := $(BUILD)/obj/test/programs/replay
TEST_PROGRAMS += $(addprefix $(REPLAY_PROGRAMS)/,opencl described libcuda.so.1 libamdhip64.so.7)

$(REPLAY_PROGRAMS)/opencl: $(REPLAY_OBJECTS)/opencl.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL

$(REPLAY_PROGRAMS)/described: $(REPLAY_OBJECTS)/described.o $(BUILD)/libtools.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,--build-id,--wrap=blob_bytes,--wrap=blob_size,--wrap=blob_is_whole \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(TOOL_LIBS)

$(REPLAY_OBJECTS)/witness.o: WARNINGS += -Wno-missing-prototypes -Wno-unused-parameter
$(REPLAY_PROGRAMS)/libcuda.so.1 $(REPLAY_PROGRAMS)/libamdhip64.so.7: $(REPLAY_OBJECTS)/witness.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,--build-id
