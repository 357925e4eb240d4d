# Programs that start compilers and use files in the ways that Python cannot.
CHILDREN_PROGRAMS := $(addprefix $(BUILD)/test/programs/children/,starter file_user)
TEST_PROGRAMS += $(CHILDREN_PROGRAMS)

$(CHILDREN_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -lOpenCL -lpthread
