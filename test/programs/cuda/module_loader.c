/* A library that loads an image which is in no file, as a vendor's library does with one that it has unpacked. */
#include <cuda.h>

__attribute__((visibility("default"))) int load_image(const char *image);

int load_image(const char *image)
{
    CUcontext context;
    CUmodule module;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return -1;
    return (int)cuModuleLoadData(&module, image);
}
