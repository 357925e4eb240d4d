/* One probe: a small kernel that is compiled, launched and checked on one device, in a traced child process. */
#pragma once

#include "tools/replay/step.h"

/* Names the file of a struct probe, and so tells a `doctor` that it is such a child. */
#define PROBE_VARIABLE "DOCTOR_PROBE_FILE"

enum probe_stage {
    PROBE_LISTING_DEVICES,
    PROBE_LOADING_COMPILER,
    PROBE_WORKING,
    PROBE_CHECKING,
};

/* It lies in a file that both processes map, so that what was written outlives a crash. */
struct probe {
    enum api api;
    bool is_ptx; /* else source */
    unsigned device;

    enum probe_stage stage; /* how far it came */
    unsigned device_count;
    bool lists_nvidia;
    struct step_reply reply;
};

/* Maps the file, and makes it if need be. Stops the program on failure. Release with probe_unmap(). */
struct probe *probe_map(const char *path);
void probe_unmap(struct probe *probe);

/* Does the probe in this process. False if it did not pass; the reply then says why. */
bool probe_perform(struct probe *probe);
