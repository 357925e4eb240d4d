# zstd is linked statically and hidden, so that it never stands in for the program's own copy.
$(BUILD)/libcltrace.so: $(SHIM_OBJECTS) $(BUILD)/libcommon.a
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,-soname,libcltrace.so -Wl,-z,now,-z,defs,-z,nodelete \
		-Wl,--exclude-libs,ALL -Wl,--gc-sections -l:libzstd.a -ldl -lpthread
