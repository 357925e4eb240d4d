/* What the machine looked like when a library failed to load or an API found no GPU. A string is NULL if unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "format/trace/facts.h"

struct process;

struct library_copy {
    char *path, *target; /* never NULL; the second has links resolved */
    enum library_place place;
    char *owner; /* of the run path that leads to it */
    enum copy_state state;
    int error;
    unsigned flags, mode;
    uint64_t size;
    char *newest_version;
};

struct library_search {
    char *name, *wanted_by; /* never NULL */
    char *error;            /* of the dlopen that caused it, perhaps cut short */
    char *symbol, *version;
    uint64_t position;
    ARRAY(char *) folders; /* those before the loader's cache */
    ARRAY(struct library_copy) copies;
};

struct icd_file {
    char *path; /* never NULL */
    char *library;
    int error;
};

struct icd_folder {
    char *path; /* never NULL */
    bool was_read;
    int error;
    ARRAY(struct icd_file) files; /* with ".icd" anywhere in their names */
};

struct device_node {
    char *path; /* never NULL */
    unsigned mode, flags;
    uint32_t user, group;
    char *group_name;
    int error; /* with which it would be refused, or 0 */
};

struct bus_gpu {
    char *address; /* never NULL */
    unsigned vendor;
    char *driver;
};

struct surroundings {
    ARRAY(struct library_search) searches;
    ARRAY(struct icd_folder) icd_folders;

    /* The rest is as of the last API that found no GPU. */
    bool has_nodes, has_bus, has_settings;
    ARRAY(struct device_node) nodes;
    ARRAY(uint32_t) groups;
    ARRAY(struct bus_gpu) gpus;
    ARRAY(char *) modules;
    ARRAY(char *) variables;
    uint64_t address_space_limit; /* 0 for none */
};

/* The first copy with this flag; NULL if there is none, or no search. */
const struct library_copy *copy_with(const struct library_search *search, enum fact_flag flag);

/* NULL if it did not exist, or nodes were not recorded. */
const struct device_node *node_named(const struct process *process, const char *path);

/* A variable as it was when no GPU was found: programs set these after they start. NULL if it was not set. */
const char *variable_at_failure(const struct process *process, const char *name);
