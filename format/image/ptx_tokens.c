#include "format/image/ptx_tokens.h"

#include "format/image/fields.h"

/* Not <ctype.h>, which follows the traced program's locale. */
static bool is_digit(uint8_t character)
{
    return character >= '0' && character <= '9';
}

static bool is_name_character(uint8_t character)
{
    uint8_t lower = character | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' || character == '$';
}

static struct bytes skip_blanks(struct bytes rest)
{
    while (rest.size) {
        uint8_t first = rest.data[0];
        if (first == ' ' || (first >= '\t' && first <= '\r'))
            rest = part_from(rest, 1);
        else if (first == '#' || (first == '/' && number_at(rest, 1, 1) == '/'))
            rest = part_after(rest, "\n");
        else if (first == '/' && number_at(rest, 1, 1) == '*')
            rest = part_after(part_from(rest, 2), "*/");
        else
            break;
    }
    return rest;
}

static size_t token_length(struct bytes text)
{
    uint8_t first = (uint8_t)number_at(text, 0, 1);
    size_t length = first ? 1 : 0;
    if (first == '"')
        return text.size - part_after(part_from(text, 1), "\"").size;
    if (first == '.' || first == '%' || is_name_character(first))
        while (length < text.size &&
               (is_name_character(text.data[length]) || (is_digit(first) && text.data[length] == '.')))
            length++;
    return length;
}

struct bytes ptx_take_token(struct bytes *rest)
{
    struct bytes text = skip_blanks(*rest);
    size_t length = token_length(text);
    *rest = part_from(text, length);
    return part_up_to(text, length);
}

bool ptx_take_if(struct bytes *rest, const char *expected)
{
    struct bytes after = *rest;
    if (!part_is(ptx_take_token(&after), expected))
        return false;
    *rest = after;
    return true;
}

void ptx_skip_group(struct bytes *rest, uint8_t open, uint8_t close)
{
    for (size_t depth = 1; depth;) {
        struct bytes token = ptx_take_token(rest);
        if (!token.size)
            return;
        if (token.data[0] == open)
            depth++;
        else if (token.data[0] == close)
            depth--;
    }
}

static unsigned digit_value(uint8_t character)
{
    uint8_t lower = character | 0x20;
    if (is_digit(character))
        return character - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10U : UINT8_MAX;
}

uint32_t ptx_take_number(struct bytes *rest)
{
    *rest = skip_blanks(*rest);
    unsigned base = part_starts_with(*rest, "0x") ? 16 : 10;
    if (base == 16)
        *rest = part_from(*rest, 2);
    uint64_t value = 0;
    for (; rest->size && digit_value(rest->data[0]) < base; *rest = part_from(*rest, 1)) {
        value = value * base + digit_value(rest->data[0]);
        if (value > UINT32_MAX)
            value = UINT32_MAX;
    }
    return (uint32_t)value;
}
