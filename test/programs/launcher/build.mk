# Programs that the launcher cannot trace, or that the loader refuses to start.
LAUNCHER_PROGRAMS := $(BUILD)/test/programs/launcher
LAUNCHER_LIBRARIES := $(patsubst %,$(LAUNCHER_PROGRAMS)/%/libanswer.so.1,current old hollow)
TEST_PROGRAMS += $(LAUNCHER_LIBRARIES) $(addprefix $(LAUNCHER_PROGRAMS)/,dynamic static musl)

$(LAUNCHER_PROGRAMS)/current/libanswer.so.1: EXPORTS := ANSWER_2 { global: answer; };
$(LAUNCHER_PROGRAMS)/old/libanswer.so.1: EXPORTS := ANSWER_1 { global: answer; };
$(LAUNCHER_PROGRAMS)/hollow/libanswer.so.1: EXPORTS := ANSWER_2 { local: *; };
$(LAUNCHER_LIBRARIES): test/programs/launcher/answer.c
	@mkdir -p $(@D)
	echo '$(EXPORTS)' > $@.map
	$(CC) -shared -fPIC -o $@ $< -Wl,-soname,$(@F),--version-script=$@.map

$(LAUNCHER_PROGRAMS)/musl: OTHER_LOADER := -Wl,--dynamic-linker=/nowhere/ld-musl.so.1
$(addprefix $(LAUNCHER_PROGRAMS)/,dynamic musl): test/programs/launcher/main.c $(firstword $(LAUNCHER_LIBRARIES))
	$(CC) -o $@ $^ $(OTHER_LOADER)

$(LAUNCHER_PROGRAMS)/static: test/programs/launcher/main.c test/programs/launcher/answer.c
	@mkdir -p $(@D)
	$(CC) -static -o $@ $^

# For the doctor.
TEST_PROGRAMS += $(LAUNCHER_PROGRAMS)/hung/libcuda.so.1
$(LAUNCHER_PROGRAMS)/hung/libcuda.so.1: $(call objects,test/programs/launcher/hung.c) \
		$(call objects,test/fake/cuda/*.c) $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,-soname,$(@F),-Bsymbolic,-z,muldefs -ldl -lpthread
