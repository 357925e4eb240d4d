#include "shim/host/process.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

#include "shim/host/container.h"
#include "shim/host/environment.h"
#include "shim/host/system.h"

enum {
    LONGEST_COMMAND = 8192,
    LONGEST_VARIABLE = 4096,
};

static void put_text(struct record_writer *record, enum field field, const char *text)
{
    if (text && *text)
        record_put_bytes(record, field, bytes_of(text));
}

static void put_link(struct record_writer *record, enum field field, const char *link)
{
    char *target = realpath(link, NULL);
    put_text(record, field, target);
    free(target);
}

static void put_command(struct record_writer *record)
{
    size_t size = 0;
    char *words = system_read_file("/proc/self/cmdline", LONGEST_COMMAND, &size);
    bool follows_secret_option = false;
    for (size_t at = 0; words && at < size;) {
        char *word = words + at;
        at += strlen(word) + 1;
        bool is_option = word[0] == '-';
        size_t name_length = strcspn(word, "=");
        bool names_secret = (is_option || word[name_length]) && names_a_credential(word, name_length);
        if (names_secret && word[name_length])
            word[name_length + 1] = '\0';
        bool is_secret = (follows_secret_option && !is_option) || holds_credential(word);
        record_put_bytes(record, FIELD_COMMAND, bytes_of(is_secret ? "(withheld)" : word));
        follows_secret_option = names_secret && !word[name_length];
    }
    free(words);
}

/* "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build ..." */
static void put_kernel_module(struct record_writer *record)
{
    size_t size;
    char *text = system_read_file("/proc/driver/nvidia/version", 256, &size);
    for (char *word = text; word && *word && *word != '\n'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " \n");
        if (strspn(word, "0123456789.") == length && memchr(word, '.', length)) {
            record_put_bytes(record, FIELD_KERNEL_MODULE, (struct bytes){(const uint8_t *)word, length});
            break;
        }
        word += length;
    }
    free(text);
}

static void put_machine(struct record_writer *record)
{
    struct utsname machine;
    if (uname(&machine) == 0) {
        char system[sizeof machine];
        snprintf(system, sizeof system, "%s %s %s", machine.sysname, machine.release, machine.machine);
        put_text(record, FIELD_HOST, machine.nodename);
        put_text(record, FIELD_SYSTEM, system);
    }
    put_text(record, FIELD_C_LIBRARY, gnu_get_libc_version());
    put_text(record, FIELD_CONTAINER, container_runtime());
    put_kernel_module(record);
}

void process_describe(struct record_writer *record, uint64_t age_ns, bool is_forked)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    record_put_number(record, FIELD_PID, (uint64_t)getpid());
    record_put_number(record, FIELD_PARENT_PID, (uint64_t)getppid());
    record_put_number(record, FIELD_USER, geteuid());
    record_put_number(record, FIELD_FORKED, is_forked);
    record_put_number(record, FIELD_WALL_TIME, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec - age_ns);
    put_link(record, FIELD_PATH, "/proc/self/exe");
    put_link(record, FIELD_FOLDER, ".");
    put_machine(record);
    put_command(record);
    for (char **variable = environ; variable && *variable; variable++) {
        if (is_recordable_variable(*variable))
            record_put_bytes(record, FIELD_VARIABLE,
                             (struct bytes){(const uint8_t *)*variable, strnlen(*variable, LONGEST_VARIABLE)});
    }
}
