#include "format/api/libraries.h"

#include "base/array.h"
#include "base/bytes.h"

const struct icd_library icd_libraries[] = {
    {"libnvidia-opencl.so.1", "nvidia.icd", VENDOR_NVIDIA, true},
    {"libamdocl64.so", "amdocl64.icd", VENDOR_AMD, true},
    {"libigdrcl.so", "intel.icd", VENDOR_INTEL, true},
    {"libmali.so", "mali.icd", VENDOR_ARM, true},
    {"libRusticlOpenCL.so.1", "rusticl.icd", VENDOR_MESA, true},
    {"libMesaOpenCL.so.1", "mesa.icd", VENDOR_MESA, true},
    {"libintelocl.so", "intel64.icd", VENDOR_INTEL, false},
    {"libpocl.so.2", "pocl.icd", VENDOR_POCL, false},
    {0},
};

static size_t stem_length(const char *name)
{
    const char *suffix = strstr(name, ".so");
    return suffix ? (size_t)(suffix - name) : strlen(name);
}

bool same_library_stem(const char *left, const char *right)
{
    left = file_name_of(left);
    right = file_name_of(right);
    return stem_length(left) == stem_length(right) && strncmp(left, right, stem_length(left)) == 0;
}

const struct icd_library *icd_library_named(const char *path)
{
    for (const struct icd_library *library = icd_libraries; library->name; library++) {
        if (same_library_stem(path, library->name))
            return library;
    }
    return NULL;
}

bool is_icd_loader(const char *path)
{
    return starts_with(file_name_of(path), "libOpenCL");
}

bool names_gpu_library(const char *text)
{
    static const char *const stems[] = {
        "libcuda.so",    "libcudart",      "libnvidia-",     "libnvrtc",    "libnvJitLink", "libOpenCL",  "libamdhip",
        "libamdocl",     "libhiprtc",      "libhsa-runtime", "libpocl",     "libigdrcl",    "libcublas",  "libcudnn",
        "libcufft",      "libcurand",      "libcusolver",    "libcusparse", "libnccl",      "librocblas", "libMIOpen",
        "libtorch_cuda", "libgomp-plugin", "libtorch_hip",   "/pyopencl/_", "/pycuda/_dr",
    };
    for (size_t i = 0; text && i < COUNT_OF(stems); i++) {
        if (strstr(text, stems[i]))
            return true;
    }
    return false;
}
