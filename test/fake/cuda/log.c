/* The driver's log. Messages reach each callback at once, on the thread of the call that failed. */
#include "base/array.h"
#include "driver.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct listener {
    CUlogsCallback callback;
    void *data;
};

static ARRAY(struct listener) listeners;

static const char *error_name(CUresult result)
{
#define NAMED(code)                                                                                                    \
    case code:                                                                                                         \
        return #code
    switch (result) {
        NAMED(CUDA_SUCCESS);
        NAMED(CUDA_ERROR_INVALID_VALUE);
        NAMED(CUDA_ERROR_OUT_OF_MEMORY);
        NAMED(CUDA_ERROR_NOT_INITIALIZED);
        NAMED(CUDA_ERROR_NO_DEVICE);
        NAMED(CUDA_ERROR_INVALID_DEVICE);
        NAMED(CUDA_ERROR_INVALID_IMAGE);
        NAMED(CUDA_ERROR_INVALID_CONTEXT);
        NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU);
        NAMED(CUDA_ERROR_INVALID_PTX);
        NAMED(CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
        NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
        NAMED(CUDA_ERROR_FILE_NOT_FOUND);
        NAMED(CUDA_ERROR_INVALID_HANDLE);
        NAMED(CUDA_ERROR_NOT_FOUND);
        NAMED(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        NAMED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        NAMED(CUDA_ERROR_NOT_SUPPORTED);
        NAMED(CUDA_ERROR_UNKNOWN);
    default:
        return NULL;
    }
}

void log_message(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    array_each (listener, &listeners)
        if (listener->callback)
            listener->callback(listener->data, CU_LOG_LEVEL_ERROR, message, strlen(message));
}

CUresult log_failure(const char *call, CUresult result)
{
    log_message("Returning %d (%s) from %s", result, error_name(result), call);
    return result;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    ENTER(NEED_NOTHING);
    REQUIRE_VALUE(name);
    *name = error_name(result);
    REQUIRE_VALUE(*name);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text)
{
    return cuGetErrorName(result, text);
}

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    ENTER(NEED_NOTHING);
    REQUIRE_VALUE(callback);
    *array_push(&listeners) = (struct listener){callback, data};
    if (handle)
        *handle = (CUlogsCallbackHandle)listeners.count;
    return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle)
{
    ENTER(NEED_NOTHING);
    size_t index = (size_t)handle - 1;
    REQUIRE_VALUE(index < listeners.count);
    listeners.items[index].callback = NULL;
    return CUDA_SUCCESS;
}
