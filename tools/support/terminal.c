#include "tools/support/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/support/text.h"

size_t utf8_decode(struct bytes text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0)
        return 0;
    uint8_t lead = text.data[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf8 ? 4 : 0;
    if (length == 0 || length > text.size)
        return 0;

    uint32_t value = length == 1 ? lead : lead & (0x7fU >> length);
    for (size_t index = 1; index < length; index++) {
        if ((text.data[index] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text.data[index] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

static bool is_control(uint32_t code_point)
{
    bool reorders = (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
    return (code_point < 0x20 && code_point != '\t') || (code_point >= 0x7f && code_point < 0xa0) || reorders;
}

void terminal_write(FILE *out, struct bytes text)
{
    size_t written = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t code_point = 0;
        size_t length = utf8_decode((struct bytes){text.data + at, text.size - at}, &code_point);
        if (length && !is_control(code_point)) {
            at += length;
            continue;
        }
        fwrite(text.data + written, 1, at - written, out);
        fprintf(out, "\\x%02x", text.data[at]);
        written = ++at;
    }
    if (written < text.size)
        fwrite(text.data + written, 1, text.size - written, out);
}

void terminal_line(FILE *out, const char *format, ...)
{
    struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&line, format, arguments);
    va_end(arguments);
    terminal_write(out, text_bytes(&line));
    fputc('\n', out);
    text_free(&line);
}

bool terminal_takes_escapes(FILE *out)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) && kind && *kind && strcmp(kind, "dumb") != 0;
}
