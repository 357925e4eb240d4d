/* Streams and events. All work is done by the time it is queued, so they carry no state. */
#include "driver.h"

#include <string.h>

CUresult stream_check(CUstream stream)
{
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        return CUDA_SUCCESS;
    return handle_check(stream, HANDLE_STREAM);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(stream && flags <= CU_STREAM_NON_BLOCKING);
    *stream = handle_create(HANDLE_STREAM, 1);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_destroy(stream, HANDLE_STREAM));
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEED_IDLE_CONTEXT);
    PROCEED(stream_check(stream));
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    return cuStreamSynchronize(stream);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER(NEED_CONTEXT);
    PROCEED(stream_check(stream));
    return cuCtxGetCurrent(context);
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    (void)flags;
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(stream_check(stream));
    void *target = device_bytes(address, sizeof value);
    REQUIRE_VALUE(target);
    if (!capture_takes(stream, false) && context_is_running())
        memcpy(target, &value, sizeof value);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    (void)flags;
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(event);
    *event = handle_create(HANDLE_EVENT, 1);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_destroy(event, HANDLE_EVENT));
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_check(event, HANDLE_EVENT));
    PROCEED(stream_check(stream));
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    (void)flags;
    return cuEventRecord(event, stream);
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEED_IDLE_CONTEXT);
    PROCEED(handle_check(event, HANDLE_EVENT));
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    return cuEventSynchronize(event);
}
