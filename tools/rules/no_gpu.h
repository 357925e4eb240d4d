/*
 * Why an API found no GPU. One status has many causes here, so a failed call is put through a list of checks, each of
 * which looks at one part of the machine. no_gpu.c holds their order.
 */
#pragma once

#include "format/api/libraries.h"
#include "tools/rules/inquiry.h"

struct attempt {
    const struct inquiry *inquiry;
    const struct incident *incident;
    const struct process *process;
    const struct call *call; /* whose status tells: for CUDA, the first that failed */
    enum api api;
    unsigned vendors;  /* of the drivers that were loaded for it */
    bool has_platform; /* OpenCL had one, but no such device */
};

/* Each returns its finding, or NULL. */
typedef struct finding *check(const struct attempt *attempt);
check check_refused_libcuda, check_libcuda_version;
check check_all_hidden, check_pocl_choice, check_choice_of_devices, check_ordinal;
check check_nodes_tried, check_nodes_present, check_fabric, check_address_space;
check check_icd_loads, check_driver_parts, check_icd_registration;

/* A machine with no GPU is nothing wrong by itself, and a program may ask. A broken installation is. */
enum absence {
    ABSENCE_PLAIN,
    ABSENCE_DEFECT,
};

/* Adds the finding with its severity, and the failed call as its first evidence. */
struct finding *attempt_finding(const struct attempt *attempt, enum cause cause, enum absence absence);

/* What it meant to the program that `api`, which may be API_NONE, was not to be had at this position. */
enum severity weigh_absence(const struct inquiry *inquiry, enum api api, uint64_t position, enum absence absence);

/* Whether a call that needs a device succeeded after `position`. */
bool used_device_after(const struct process *process, uint64_t position);

/* Whether the ICD loader made this dlopen for a driver. */
bool loads_icd(const struct process *process, const struct library_load *load);

/* The API that a program reaches by loading this library, or API_NONE. */
enum api api_of_library(const char *path);

/* Failures with no failed call: libraries that never loaded, and what CUDA's runtime refuses by itself. */
void note_failed_loads(const struct inquiry *inquiry);
void note_missing_function(const struct inquiry *inquiry);
void note_unused_libcuda(const struct inquiry *inquiry);
void note_rank_without_device(const struct inquiry *inquiry);

/* Says what names an ICD that did not load, and how to be rid of it. */
void describe_icd_source(struct finding *finding, const struct process *process, const struct library_load *load);

/* Whether a failed OpenCL call has been traced to the drivers that its loader tried. */
bool is_icd_explained(const struct inquiry *inquiry);
