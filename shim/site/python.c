/*
 * Invariant: this only reads, and needs no GIL. A thread's frames and their code cannot change while it is in a C
 * call, unless another thread finalises the interpreter, which is checked for at each frame.
 */
#include "shim/site/python.h"

#include "format/trace/scripts.h"
#include "shim/host/peek.h"
#include "shim/site/python_lines.h"
#include "shim/site/python_values.h"

enum {
    INNERMOST_FRAMES = 3,
    DEEPEST_SEARCH = 1024,
    LONGEST_FILE = 1024,
    LONGEST_FUNCTION = 128,
    REFERENCE_TAGS = 3, /* 3.14 keeps flags in the low bits of a frame's reference to its code */
};

/* Past the innermost frames, how many of each kind are wanted. */
static const unsigned quotas[] = {[SCRIPT_LIBRARY] = 0, [SCRIPT_ANONYMOUS] = 2, [SCRIPT_OWN] = 4};

static uintptr_t member(const struct interpreter *interpreter, uintptr_t structure, enum python_offset offset)
{
    return structure ? peek_word(structure + interpreter->offsets[offset]) : 0;
}

static uintptr_t innermost_frame(const struct interpreter *interpreter)
{
    uintptr_t frame = member(interpreter, (uintptr_t)interpreter->thread_state(), THREAD_FRAME);
    bool has_c_frames = interpreter->minor_version == 11 || interpreter->minor_version == 12;
    return has_c_frames ? member(interpreter, frame, C_FRAME_FRAME) : frame;
}

/* In bytes; negative in a frame that has not started. */
static int64_t instruction_offset(const struct interpreter *interpreter, uintptr_t frame, uintptr_t code)
{
    uintptr_t instruction = member(interpreter, frame, FRAME_INSTRUCTION);
    if (interpreter->minor_version >= 11)
        return (int64_t)(instruction - code - interpreter->offsets[CODE_INSTRUCTIONS]);
    return (int64_t)(int32_t)instruction * (interpreter->minor_version == 10 ? 2 : 1);
}

static uint32_t line_of(const struct interpreter *interpreter, uintptr_t frame, uintptr_t code)
{
    int64_t offset = instruction_offset(interpreter, frame, code);
    if (offset < 0)
        return 0;
    struct bytes table = python_bytes(interpreter, member(interpreter, code, CODE_LINES));
    uint32_t first_line = (uint32_t)member(interpreter, code, CODE_FIRST_LINE);
    return python_line_at(interpreter->minor_version, table, first_line, (uint64_t)offset);
}

void python_walk(void (*visit)(void *context, const struct python_frame *frame), void *context)
{
    const struct interpreter *interpreter = interpreter_find();
    if (!interpreter || !interpreter->is_initialized())
        return;

    char file[LONGEST_FILE], function[LONGEST_FUNCTION];
    unsigned visited = 0, visited_by_kind[COUNT_OF(quotas)] = {0}, depth = 0;
    for (uintptr_t frame = innermost_frame(interpreter);
         frame && depth++ < DEEPEST_SEARCH && interpreter->is_initialized();
         frame = member(interpreter, frame, FRAME_CALLER)) {
        /* The interpreter puts frames of its own between the program's. They have no code, or no line. */
        uintptr_t code = member(interpreter, frame, FRAME_CODE) & ~(uintptr_t)REFERENCE_TAGS;
        if (!python_has_type(code, interpreter->code_type))
            continue;
        python_string(interpreter, member(interpreter, code, CODE_FILE), file, sizeof file);
        enum script_kind kind = script_kind_of(file);
        bool is_wanted = visited < INNERMOST_FRAMES || visited_by_kind[kind] < quotas[kind];
        uint32_t line = is_wanted ? line_of(interpreter, frame, code) : 0;
        if (!line)
            continue;
        python_string(interpreter, member(interpreter, code, CODE_NAME), function, sizeof function);
        visit(context, &(struct python_frame){file, function, line});
        visited++;
        if (++visited_by_kind[kind] == quotas[SCRIPT_OWN] && kind == SCRIPT_OWN)
            return;
    }
}
