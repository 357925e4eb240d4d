#include "tools/support/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/support/progress.h"
#include "tools/support/terminal.h"

static void say(const char *format, va_list arguments)
{
    /* A fixed buffer, since running out of memory is reported here too. */
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    progress_erase();
    fprintf(stderr, "%s: ", program_invocation_short_name);
    terminal_write(stderr, bytes_of(message));
    fputc('\n', stderr);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(EXIT_UNUSABLE);
}
