#include "tools/bundle/censor.h"

bool censor_concerns(const struct censor *censor, unsigned content)
{
    return (censor->names && content & (CONTENT_TEXT | CONTENT_CODE | CONTENT_RECORD)) ||
           (censor->quotes && content & (CONTENT_MESSAGE | CONTENT_COMMAND | CONTENT_ARGUMENTS | CONTENT_RECORD));
}

static void keep_pointers(const struct survey *survey, struct bytes bytes, struct text *out)
{
    static const uint8_t zeros[sizeof(uint64_t)];
    for (size_t offset = 0; offset < bytes.size; offset += sizeof zeros) {
        uint64_t word = 0;
        size_t size = bytes.size - offset < sizeof word ? bytes.size - offset : sizeof word;
        memcpy(&word, bytes.data + offset, size);
        bool is_pointer = size == sizeof word && survey_is_pointer(survey, word);
        text_add_bytes(out, (struct bytes){is_pointer ? bytes.data + offset : zeros, size});
    }
}

/* A word may be a whole program, as after `python -c`. */
static void remove_code_from_words(const struct quotes *quotes, struct bytes words, struct text *out)
{
    while (words.size) {
        size_t length = strnlen((const char *)words.data, words.size), step = length + (length < words.size);
        if (memchr(words.data, '\n', length) || memchr(words.data, '{', length))
            text_add(out, WITHHELD);
        else
            quotes_remove(quotes, (struct bytes){words.data, length}, out);
        text_add_bytes(out, (struct bytes){words.data + length, step - length});
        words = (struct bytes){words.data + step, words.size - step};
    }
}

static enum name_context context_of(const struct censor *censor, unsigned content, struct bytes bytes)
{
    /* While the code is there, its kernels must keep the names that it gives them. */
    if (content & CONTENT_TEXT)
        return (content & CONTENT_TEXT) == CONTENT_SYMBOL && !censor->quotes ? NAMES_IN_CODE : NAMES_IN_WORDS;
    return bytes.size && memchr(bytes.data, 0, bytes.size - 1) ? NAMES_IN_BINARY : NAMES_IN_CODE;
}

void censor_apply(const struct censor *censor, const struct survey *survey, unsigned content, struct bytes bytes,
                  struct text *out)
{
    if (censor->quotes && content & CONTENT_ARGUMENTS) {
        keep_pointers(survey, bytes, out);
        return;
    }
    struct text unquoted = {0};
    if (censor->quotes && content & (CONTENT_MESSAGE | CONTENT_COMMAND)) {
        (content & CONTENT_COMMAND ? remove_code_from_words : quotes_remove)(censor->quotes, bytes, &unquoted);
        bytes = text_bytes(&unquoted);
    }
    if (censor->names && content & (CONTENT_TEXT | CONTENT_CODE))
        names_replace(censor->names, bytes, context_of(censor, content, bytes), out);
    else
        text_add_bytes(out, bytes);
    text_free(&unquoted);
}
