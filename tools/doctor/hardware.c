#include "tools/doctor/hardware.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/rules/phrase.h"

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_NVIDIA = 0x10de,
    CLASS_DISPLAY = 0x03,
    CLASS_ACCELERATOR = 0x12,
};

static unsigned long read_number(const char *folder, const char *name)
{
    char text[32] = "";
    FILE *file = fopen(phrase("%s/%s", folder, name), "re");
    if (!file)
        return 0;
    bool is_read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    return is_read ? strtoul(text, NULL, 16) : 0;
}

static bool is_on_the_bus(unsigned vendor)
{
    glob_t devices = {0};
    bool is_found = false;
    glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices);
    for (size_t index = 0; index < devices.gl_pathc && !is_found; index++) {
        unsigned long kind = read_number(devices.gl_pathv[index], "class") >> 16;
        is_found = (kind == CLASS_DISPLAY || kind == CLASS_ACCELERATOR) &&
                   read_number(devices.gl_pathv[index], "vendor") == vendor;
    }
    globfree(&devices);
    return is_found;
}

bool hardware_has_nvidia_node(void)
{
    return access("/dev/nvidiactl", F_OK) == 0;
}

/* A sandbox may hide the bus. */
bool hardware_is_present(enum api api)
{
    if (api == API_CUDA)
        return hardware_has_nvidia_node() || is_on_the_bus(VENDOR_NVIDIA);
    return access("/dev/kfd", F_OK) == 0 || is_on_the_bus(VENDOR_AMD);
}
