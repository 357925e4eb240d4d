# The man pages, made from the tables that --help prints.
MAN_PAGES := $(addprefix $(BUILD)/man/,cltrace.1 cltrace-report.1 libcltrace.7)

.PHONY: man
man: $(MAN_PAGES)

# A cross build could not run the program that writes them.
ifneq ($(filter $(shell uname -m)-%,$(shell $(CC) -dumpmachine)),)
all: man
endif

$(BUILD)/print-manual: $(BUILD)/obj/tools/manual.o

$(MAN_PAGES): $(BUILD)/print-manual
	@mkdir -p $(@D)
	$< $(@F) > $@
