#include "shim/host/site.h"

void site_record(struct record_writer *record, const void *caller)
{
    uint64_t frame = (uintptr_t)caller;
    record_put_bytes(record, FIELD_FRAMES, (struct bytes){(const uint8_t *)&frame, sizeof frame});
}
