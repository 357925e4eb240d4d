/* The libraries of GPU software, by name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum gpu_vendor {
    VENDOR_NONE = 0,
    VENDOR_NVIDIA = 1 << 0,
    VENDOR_AMD = 1 << 1,
    VENDOR_INTEL = 1 << 2,
    VENDOR_POCL = 1 << 3,
    VENDOR_MESA = 1 << 4,
    VENDOR_ARM = 1 << 5,
};

/* An OpenCL driver, with the name by which an .icd file commonly gives it. */
struct icd_library {
    const char *name, *icd_file;
    enum gpu_vendor vendor;
    bool is_for_gpus;
};

/* Ends with a NULL name. */
extern const struct icd_library icd_libraries[];

/* NULL for an unknown one. */
const struct icd_library *icd_library_named(const char *path);

/* Whether two files' names are equal up to their ".so". */
bool same_library_stem(const char *left, const char *right);

/* By its name, which a Python wheel may have added to. */
bool is_icd_loader(const char *path);

/* Whether a path, or a loader's error, mentions one. */
bool names_gpu_library(const char *text);
