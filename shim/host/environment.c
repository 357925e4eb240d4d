#include "shim/host/environment.h"

#include <strings.h>

#include "base/array.h"
#include "base/bytes.h"

/* An entry that ends in '=' is one variable; any other is a prefix. */
static const char *const allowed[] = {
    /* The loader and the search for programs */
    "LD_LIBRARY_PATH=", "LD_PRELOAD=", "LD_AUDIT=", "PATH=", "CONDA_PREFIX=", "VIRTUAL_ENV=", "LOADEDMODULES=",
    /* Where caches and temporary files go */
    "HOME=", "TMPDIR=", "XDG_CACHE_HOME=",
    /* Drivers and runtimes */
    "CLTRACE_", "CUDA_", "NVIDIA_", "OCL_ICD_", "OPENCL_", "POCL_", "RUSTICL_", "HIP_", "HSA_", "ROCR_", "ROCM_",
    "AMD_LOG_LEVEL=", "AMD_OCL_", "GPU_DEVICE_ORDINAL=", "ZE_AFFINITY_MASK=", "ACC_", "GOMP_", "OMP_",
    /* Libraries that compile or cache kernels */
    "PYOPENCL_", "PYCUDA_", "CUPY_", "TRITON_", "XLA_", "JAX_PLATFORMS=", "PYTORCH_CUDA_",
    "TORCH_CUDA_ARCH_LIST=", "TORCHINDUCTOR_CACHE_DIR=", "NUMBA_CUDA_",
    /* Containers, jobs and ranks */
    "container=", "APPTAINER_CONTAINER=", "APPTAINER_BIND=", "SINGULARITY_CONTAINER=", "SINGULARITY_BIND=",
    "WSL_DISTRO_NAME=", "SLURM_JOB_ID=", "SLURM_PROCID=", "SLURM_LOCALID=", "SLURM_JOB_GPUS=", "SLURM_STEP_GPUS=",
    "OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_LOCAL_RANK=", "PMI_RANK=", "PMIX_RANK=", "RANK=", "LOCAL_RANK="};

bool names_a_credential(const char *name, size_t length)
{
    static const char *const signs[] = {"key",        "token", "secret", "passw", "pwd",
                                        "credential", "auth",  "licen",  "cookie"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        for (size_t at = 0; at + strlen(signs[i]) <= length; at++) {
            if (strncasecmp(name + at, signs[i], strlen(signs[i])) == 0)
                return true;
        }
    }
    return false;
}

static bool has_url_password(const char *text)
{
    for (const char *scheme = strstr(text, "://"); scheme; scheme = strstr(scheme + 1, "://")) {
        const char *authority = scheme + strlen("://");
        if (authority[strcspn(authority, "@/ ")] == '@')
            return true;
    }
    return false;
}

bool holds_credential(const char *text)
{
    for (const char *sign = strchr(text, '='); sign && sign[1]; sign = strchr(sign + 1, '=')) {
        const char *name = sign;
        while (name > text && !strchr(" =?&,;:/", name[-1]))
            name--;
        if (names_a_credential(name, (size_t)(sign - name)))
            return true;
    }
    return has_url_password(text);
}

bool is_recordable_variable(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        if (starts_with(entry, allowed[i]))
            return !names_a_credential(entry, strcspn(entry, "=")) && !holds_credential(entry);
    }
    return false;
}
