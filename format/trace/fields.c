#include "format/trace/fields.h"

#include <stdint.h>

static const struct {
    const char *name;
    enum field_style style;
} fields[UINT8_MAX + 1] = {
#define X(number, symbol, name, style) [number] = {name, STYLE_##style},
    TRACE_FIELDS(X)
#undef X
};

const char *field_name(enum field field)
{
    return fields[(uint8_t)field].name;
}

enum field_style field_style(enum field field)
{
    return fields[(uint8_t)field].style;
}
