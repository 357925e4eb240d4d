#include "tools/output/json.h"

#include <inttypes.h>

#include "tools/support/fail.h"
#include "tools/support/terminal.h"
#include "tools/support/text.h"

json_t *json_of_bytes(struct bytes text)
{
    struct text valid = {0};
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t code_point = 0;
        size_t length = utf8_decode((struct bytes){text.data + at, text.size - at}, &code_point);
        if (length && code_point) {
            at += length;
            continue;
        }
        text_add_bytes(&valid, (struct bytes){text.data + copied, at - copied});
        text_add(&valid, "\\x%02x", text.data[at]);
        copied = ++at;
    }
    if (copied < text.size)
        text_add_bytes(&valid, (struct bytes){text.data + copied, text.size - copied});
    json_t *string = json_string(text_string(&valid));
    text_free(&valid);
    return string;
}

json_t *json_of_text(const char *text)
{
    return text ? json_of_bytes(bytes_of(text)) : json_null();
}

json_t *json_of_taken_text(char *text)
{
    json_t *string = json_of_text(text);
    free(text);
    return string;
}

json_t *json_of_texts(char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(array, json_of_text(texts[index]));
    return array;
}

json_t *json_of_count(uint64_t count)
{
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *json_of_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

/* DEL is the one control character that jansson leaves as it is. */
static void dump(FILE *out, json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    if (!text)
        die("out of memory");
    const char *rest = text;
    for (const char *found; (found = strchr(rest, 0x7f)); rest = found + 1)
        fprintf(out, "%.*s\\u007f", (int)(found - rest), rest);
    fputs(rest, out);
    free(text);
    json_decref(value);
}

void json_print(FILE *out, json_t *document)
{
    dump(out, document, JSON_INDENT(2));
    fputc('\n', out);
}

void json_print_item(FILE *out, json_t *item)
{
    dump(out, item, 0);
}
