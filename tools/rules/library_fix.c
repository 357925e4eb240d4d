#include "tools/rules/library_fix.h"

#include "tools/rules/phrase.h"

const char *library_stem(const char *name)
{
    name = file_name_of(name);
    const char *suffix = strstr(name, ".so");
    return suffix && suffix > name ? phrase("%.*s", (int)(suffix - name), name) : name;
}

static bool ran_in(const struct process *process, const char *container)
{
    return process->container && strcmp(process->container, container) == 0;
}

/* NVIDIA's driver must match the host's kernel module, so its libraries come from the host and never from the image. */
static void suggest_nvidia_fix(struct finding *finding, const struct process *process, const char *name)
{
    if (ran_in(process, "Apptainer") || ran_in(process, "Singularity"))
        finding_fix(finding, "add %s.so to nvliblist.conf on the host, or bind the host's %s into /.singularity.d/libs",
                    library_stem(name), name);
    else if (ran_in(process, "Podman"))
        finding_fix(finding,
                    "update the NVIDIA Container Toolkit on the host and run `nvidia-ctk cdi generate` again, "
                    "or mount the host's %s with -v",
                    name);
    else if (ran_in(process, "Kubernetes"))
        finding_fix(finding,
                    "have `compute` in the pod's NVIDIA_DRIVER_CAPABILITIES, and update the node's NVIDIA "
                    "Container Toolkit so that it mounts %s",
                    name);
    else if (ran_in(process, "Docker"))
        finding_fix(finding,
                    "run with --gpus all and `compute` in NVIDIA_DRIVER_CAPABILITIES, and update the host's "
                    "NVIDIA Container Toolkit; or mount the host's %s with -v",
                    name);
    else if (ran_in(process, "WSL"))
        finding_fix(finding,
                    "update the NVIDIA driver in Windows, which supplies %s, and install no Linux driver in WSL", name);
    else if (process->container)
        finding_fix(finding, "bind the host's %s into the container, beside the driver's other libraries", name);
    else
        finding_fix(finding,
                    "install the part of the NVIDIA driver%s that holds %s and run ldconfig, or add its "
                    "folder to LD_LIBRARY_PATH",
                    process->kernel_module ? phrase(" %s", process->kernel_module) : "", name);
}

void suggest_library_fix(struct finding *finding, const struct process *process, const struct library *wanted_by,
                         const char *name)
{
    const char *path = wanted_by ? wanted_by->path : "";
    int folder_length = (int)(file_name_of(path) - path) - 1;
    const char *origin =
        folder_length > 0 ? phrase("%s came from %.*s", library_label(wanted_by), folder_length, path) : NULL;
    if (process->container)
        finding_evidence(finding, "the process ran in %s%s%s", process->container, origin ? "; " : "",
                         origin ? origin : "");
    else if (origin)
        finding_evidence(finding, "%s", origin);

    if (starts_with(name, "libnvidia-"))
        suggest_nvidia_fix(finding, process, name);
    else
        finding_fix(finding, "install the %s that belongs to %s%s, or add its folder to LD_LIBRARY_PATH", name,
                    wanted_by ? library_label(wanted_by) : "the driver", process->container ? " in the container" : "");
}
