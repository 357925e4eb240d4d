/*
 * The table of record types and fields. Their numbers are part of the trace format: never reuse or renumber one.
 * A field names a role, not a position, so that the same reader serves every API.
 */
#pragma once

enum record_type {
    RECORD_PROCESS = 1,
    RECORD_THREAD = 2,
    RECORD_OBJECT = 3,
    RECORD_OBJECT_GONE = 4,
    RECORD_DLOPEN = 5,
    RECORD_DLOPEN_END = 6,
    RECORD_DEFINITION = 7,
    RECORD_ENTER = 8,
    RECORD_LEAVE = 9,
    RECORD_BLOB_PART = 10,
    RECORD_DEVICE = 11,
    RECORD_MESSAGE = 12,
    RECORD_ADDRESS_MAP = 13,
    RECORD_BUILD_RESULT = 14,
    RECORD_IMAGE = 15,
    RECORD_KERNEL = 16,
    RECORD_DRIVER = 17,
    RECORD_FILE = 18,
    RECORD_CHILD = 19,
    RECORD_CHILD_END = 20,
    RECORD_GRAPH = 21,
    RECORD_PROGRESS = 22,
    RECORD_CAPTURE = 23,
    RECORD_FACT = 24,
    RECORD_LIMITS = 25,
    RECORD_FULL_FOLDER = 26,
    RECORD_HELD = 27,
    RECORD_BUNDLED = 29,
    RECORD_FAT_BINARY = 30,
    RECORD_CIRCUMSTANCE = 33,
    RECORD_REPEATED = 34,
    RECORD_REPEAT = 35, /* the reader gives it as the RECORD_ENTER that it stands for */
    RECORD_GAP = 255,   /* never written: the reader's sign that a journal lost chunks here */
};

/* How a field is shown. */
enum field_style {
    STYLE_HIDDEN,
    STYLE_UNSIGNED,
    STYLE_SIGNED, /* stored as its 32 bits */
    STYLE_HEX,
    STYLE_TEXT,
    STYLE_DATA,
};

#define TRACE_FIELDS(X)                                                                                                \
    X(1, CALL, "call", HIDDEN)                                                                                         \
    X(2, DEPTH, "depth", HIDDEN)                                                                                       \
    X(3, THREAD, "thread", HIDDEN)                                                                                     \
    X(4, STATUS, "status", HIDDEN)                                                                                     \
    X(5, CALLER, "caller", HIDDEN)                                                                                     \
    X(6, FRAMES, "frames", HIDDEN)                                                                                     \
    X(7, SCRIPT_FILE, "script_file", HIDDEN)                                                                           \
    X(8, SCRIPT_LINE, "script_line", HIDDEN)                                                                           \
    X(9, SCRIPT_FUNCTION, "script_function", HIDDEN)                                                                   \
    X(10, ID, "id", HIDDEN)                                                                                            \
    X(11, NAME, "name", TEXT)                                                                                          \
    X(12, PATH, "path", TEXT)                                                                                          \
    X(13, TEXT, "text", TEXT)                                                                                          \
    X(14, DATA, "data", DATA)                                                                                          \
    X(15, FLAGS, "flags", HEX)                                                                                         \
    X(16, SIZE, "size", UNSIGNED)                                                                                      \
    X(17, OFFSET, "offset", UNSIGNED)                                                                                  \
    X(18, COUNT, "count", UNSIGNED)                                                                                    \
    X(19, INDEX, "index", UNSIGNED)                                                                                    \
    X(20, VALUE, "value", UNSIGNED)                                                                                    \
    X(21, ADDRESS, "address", HEX)                                                                                     \
    X(22, VERSION, "version", UNSIGNED)                                                                                \
    X(23, KIND, "kind", UNSIGNED)                                                                                      \
    X(24, API, "api", HIDDEN)                                                                                          \
    X(25, ERROR, "error", TEXT)                                                                                        \
    X(26, ERRNO, "errno", UNSIGNED)                                                                                    \
    X(30, PID, "pid", UNSIGNED)                                                                                        \
    X(31, PARENT_PID, "parent_pid", UNSIGNED)                                                                          \
    X(32, HOST, "host", TEXT)                                                                                          \
    X(33, COMMAND, "command", TEXT)                                                                                    \
    X(34, FOLDER, "folder", TEXT)                                                                                      \
    X(35, VARIABLE, "variable", TEXT)                                                                                  \
    X(36, CONTAINER, "container", TEXT)                                                                                \
    X(37, WALL_TIME, "wall_time", UNSIGNED)                                                                            \
    X(38, USER, "user", UNSIGNED)                                                                                      \
    X(39, SYSTEM, "system", TEXT)                                                                                      \
    X(40, C_LIBRARY, "c_library", TEXT)                                                                                \
    X(41, KERNEL_MODULE, "kernel_module", TEXT)                                                                        \
    X(42, SONAME, "soname", TEXT)                                                                                      \
    X(43, BUILD_ID, "build_id", DATA)                                                                                  \
    X(44, BIAS, "bias", HEX)                                                                                           \
    X(45, FORKED, "forked", UNSIGNED)                                                                                  \
    X(50, PLATFORM, "platform", HEX)                                                                                   \
    X(51, DEVICE, "device", HEX)                                                                                       \
    X(52, CONTEXT, "context", HEX)                                                                                     \
    X(53, STREAM, "stream", HEX)                                                                                       \
    X(54, EVENT, "event", HEX)                                                                                         \
    X(55, PROGRAM, "program", HEX)                                                                                     \
    X(56, KERNEL, "kernel", HEX)                                                                                       \
    X(57, BUFFER, "buffer", HEX)                                                                                       \
    X(58, RESULT, "result", HEX)                                                                                       \
    X(59, ORDINAL, "ordinal", SIGNED)                                                                                  \
    X(60, QUERY, "query", HEX)                                                                                         \
    X(61, TYPE, "type", HEX)                                                                                           \
    X(62, CALLBACK, "callback", HEX)                                                                                   \
    X(63, WAIT_FOR, "wait_for", HEX)                                                                                   \
    X(64, BLOCKING, "blocking", UNSIGNED)                                                                              \
    X(65, POOL, "pool", HEX)                                                                                           \
    X(66, HANDLE, "handle", HEX)                                                                                       \
    X(67, GRAPH, "graph", HEX)                                                                                         \
    X(68, NODE, "node", HEX)                                                                                           \
    X(69, EXECUTABLE, "executable", HEX)                                                                               \
    X(70, VENDOR, "vendor", TEXT)                                                                                      \
    X(71, PLATFORM_NAME, "platform_name", TEXT)                                                                        \
    X(72, DEVICE_VERSION, "device_version", TEXT)                                                                      \
    X(73, DRIVER_VERSION, "driver_version", TEXT)                                                                      \
    X(74, ARCHITECTURE, "architecture", UNSIGNED)                                                                      \
    X(75, TARGET, "target", TEXT)                                                                                      \
    X(76, PAGEABLE, "pageable", UNSIGNED)                                                                              \
    X(77, TOOLKIT, "toolkit", UNSIGNED)                                                                                \
    X(78, VARIANT, "variant", UNSIGNED)                                                                                \
    X(80, SOURCE, "source", TEXT)                                                                                      \
    X(81, BINARY, "binary", DATA)                                                                                      \
    X(82, IL, "il", DATA)                                                                                              \
    X(83, IMAGE, "image", HIDDEN)                                                                                      \
    X(84, OPTIONS, "options", TEXT)                                                                                    \
    X(85, LOG, "log", TEXT)                                                                                            \
    X(86, PART, "part", HEX)                                                                                           \
    X(87, HEADER_NAME, "header_name", TEXT)                                                                            \
    X(88, HEADER, "header", TEXT)                                                                                      \
    X(89, OUTPUT, "output", DATA)                                                                                      \
    X(90, CUT, "cut", UNSIGNED)                                                                                        \
    X(91, JIT_OPTION, "jit_option", UNSIGNED)                                                                          \
    X(92, JIT_VALUE, "jit_value", HEX)                                                                                 \
    X(93, BINARY_STATUS, "binary_status", SIGNED)                                                                      \
    X(94, HASH, "hash", HEX)                                                                                           \
    X(100, DIMENSIONS, "dimensions", UNSIGNED)                                                                         \
    X(101, GRID, "grid", UNSIGNED)                                                                                     \
    X(102, BLOCK, "block", UNSIGNED)                                                                                   \
    X(103, GLOBAL_SIZE, "global_size", UNSIGNED)                                                                       \
    X(104, LOCAL_SIZE, "local_size", UNSIGNED)                                                                         \
    X(105, GLOBAL_OFFSET, "global_offset", UNSIGNED)                                                                   \
    X(106, SHARED, "shared", UNSIGNED)                                                                                 \
    X(107, ARGUMENTS, "arguments", DATA)                                                                               \
    X(108, EXTRA, "extra", HIDDEN)                                                                                     \
    X(109, CONFIGURATION, "configuration", HIDDEN)                                                                     \
    X(110, CLUSTER, "cluster", UNSIGNED)                                                                               \
    X(111, COOPERATIVE, "cooperative", UNSIGNED)                                                                       \
    X(120, HOST_ADDRESS, "host_address", HEX)                                                                          \
    X(121, TO, "to", HEX)                                                                                              \
    X(122, FROM, "from", HEX)                                                                                          \
    X(123, TO_OFFSET, "to_offset", UNSIGNED)                                                                           \
    X(124, FROM_OFFSET, "from_offset", UNSIGNED)                                                                       \
    X(125, PITCH, "pitch", UNSIGNED)                                                                                   \
    X(126, WIDTH, "width", UNSIGNED)                                                                                   \
    X(127, HEIGHT, "height", UNSIGNED)                                                                                 \
    X(128, ALIGNMENT, "alignment", UNSIGNED)                                                                           \
    X(129, ORIGIN, "origin", UNSIGNED)                                                                                 \
    X(130, REGION, "region", UNSIGNED)                                                                                 \
    X(131, FORMAT, "format", DATA)                                                                                     \
    X(132, DESCRIPTION, "description", DATA)                                                                           \
    X(133, FREE, "free", UNSIGNED)                                                                                     \
    X(134, HINT, "hint", HEX)                                                                                          \
    X(135, POINTERS, "pointers", HIDDEN)                                                                               \
    X(136, MARK, "mark", HIDDEN)                                                                                       \
    X(155, MODE, "mode", UNSIGNED)                                                                                     \
    X(156, GROUP, "group", UNSIGNED)                                                                                   \
    X(157, PLACE, "place", UNSIGNED)                                                                                   \
    X(158, STATE, "state", UNSIGNED)                                                                                   \
    X(159, SYMBOL, "symbol", TEXT)                                                                                     \
    X(160, SYMBOL_VERSION, "symbol_version", TEXT)                                                                     \
    X(161, WANTED_BY, "wanted_by", TEXT)                                                                               \
    X(185, EVIDENCE, "evidence", TEXT)                                                                                 \
    X(186, FIX, "fix", TEXT)

enum field {
    FIELD_NONE,
#define X(number, symbol, name, style) FIELD_##symbol = (number),
    TRACE_FIELDS(X)
#undef X
};

/* NULL for a field from a newer release. */
const char *field_name(enum field field);
enum field_style field_style(enum field field);
