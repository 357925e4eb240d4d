/* A CUPTI client, loaded through CUDA_INJECTION64_PATH, that writes how many kernels ran to the file $KERNEL_COUNT. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_SIZE = 4 << 20
};

static unsigned long kernels;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = BUFFER_SIZE;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        __atomic_add_fetch(&kernels, record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, __ATOMIC_RELAXED);
    free(buffer);
}

static void write_count(void)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    FILE *file = fopen(getenv("KERNEL_COUNT"), "a");
    fprintf(file, "%lu\n", kernels);
    fclose(file);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return atexit(write_count) == 0;
}
