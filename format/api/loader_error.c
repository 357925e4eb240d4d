#include "format/api/loader_error.h"

#include <stdio.h>

/* Copies up to `end`, and returns what follows that; NULL, having copied everything, if there is no `end`. */
static const char *take_until(const char *text, const char *end, char *part, size_t size)
{
    const char *found = strstr(text, end);
    size_t length = found ? (size_t)(found - text) : strlen(text);
    snprintf(part, size, "%.*s", (int)(length < size ? length : size), text);
    return found ? found + strlen(end) : NULL;
}

static const char *after(const char *text, const char *prefix)
{
    return text && starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

#define TAKE(text, end, part) take_until(text, end, part, sizeof(part))

void loader_error_read(const char *text, struct loader_error *error)
{
    *error = (struct loader_error){0};
    const char *reason = TAKE(text, ": ", error->file);
    error->reason = reason ? reason : text;

    const char *version = after(reason, "version `"), *symbol = after(reason, "undefined symbol: ");
    const char *old_symbol = after(reason, "symbol "); /* before glibc 2.30, for one with a version */
    if (after(reason, "cannot open shared object file: No such file") ||
        after(reason, "cannot open shared object file: Not a directory")) {
        error->problem = LOADER_NO_FILE;
    } else if (version) {
        const char *needer = TAKE(version, "' not found (required by ", error->version);
        error->problem = needer ? LOADER_NO_VERSION : LOADER_OTHER;
        snprintf(error->needer, sizeof error->needer, "%.*s", needer && *needer ? (int)strlen(needer) - 1 : 0,
                 needer ? needer : "");
    } else if (symbol) {
        error->problem = LOADER_NO_SYMBOL;
        version = TAKE(symbol, ", version ", error->symbol);
        snprintf(error->version, sizeof error->version, "%s", version ? version : "");
    } else if (old_symbol && strstr(old_symbol, " not defined in file ")) {
        error->problem = LOADER_NO_SYMBOL;
        version = TAKE(old_symbol, strchr(old_symbol, ',') ? ", version " : " version ", error->symbol);
        if (version)
            TAKE(version, " not defined in file ", error->version);
    }
}
