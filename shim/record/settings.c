#include "shim/record/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/record/notice.h"

#define SMALLEST_MAX_SIZE (1u << 20)
#define DEFAULT_MAX_SIZE (64u << 20)

struct settings settings;
static char complaint[512];

/* A setuid program must not write where its caller says. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static void reject(const char *name, const char *expected)
{
    size_t used = strlen(complaint);
    snprintf(complaint + used, sizeof complaint - used, "%signoring %s=%.40s: expected %s", used ? "; " : "", name,
             variable(name), expected);
}

/* "64M", "1G", "512K" or plain bytes; 0 if it is none of these. */
static uint64_t parse_size(const char *text)
{
    uint64_t size = 0;
    for (; *text >= '0' && *text <= '9' && size < UINT64_MAX / 16; text++)
        size = size * 10 + (uint64_t)(*text - '0');
    if (!*text)
        return size;
    static const char units[] = "KkMmGg";
    const char *unit = strchr(units, *text);
    unsigned shift = unit ? 10 * (unsigned)((unit - units) / 2 + 1) : 0;
    return unit && !text[1] && size <= UINT64_MAX >> shift ? size << shift : 0;
}

static bool read_choice(const char *name, const char *no, const char *yes, const char *expected)
{
    const char *value = variable(name);
    if (value && strcmp(value, no) != 0 && strcmp(value, yes) != 0)
        reject(name, expected);
    return value && strcmp(value, yes) == 0;
}

void settings_read(void)
{
    if (!getcwd(settings.folder, sizeof settings.folder))
        settings.folder[0] = '\0';

    const char *output = variable("CLTRACE_OUTPUT");
    if (output && strlen(output) >= sizeof settings.output)
        reject("CLTRACE_OUTPUT", "a shorter path");
    else if (output)
        memcpy(settings.output, output, strlen(output));

    const char *max_size = variable("CLTRACE_MAX_SIZE");
    settings.max_size = max_size ? parse_size(max_size) : DEFAULT_MAX_SIZE;
    if (settings.max_size < SMALLEST_MAX_SIZE) {
        reject("CLTRACE_MAX_SIZE", "a size of 1M or more, such as 64M");
        settings.max_size = DEFAULT_MAX_SIZE;
    }

    settings.keep_only_failed = read_choice("CLTRACE_KEEP", "all", "failed", "all or failed");
    settings.quiet = read_choice("CLTRACE_QUIET", "0", "1", "0 or 1");
    settings.blame = read_choice("CLTRACE_BLAME", "0", "1", "0 or 1");
}

void settings_complain(void)
{
    if (*complaint)
        notice("%s", complaint);
    *complaint = '\0';
}
