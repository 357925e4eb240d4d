#include "shim/blame/marks.h"

#include "shim/record/notice.h"
#include "shim/record/recorder.h"

static uint64_t latest, latest_promised;
static bool has_missed;

void marks_reset(void)
{
    latest = latest_promised = 0;
    has_missed = false;
}

void marks_number(struct call *call)
{
    call->mark.number = __atomic_add_fetch(&latest, 1, __ATOMIC_RELAXED);
    record_put_number(&call->record, FIELD_MARK, call->mark.number);
}

static void record_progress(enum field field, uint64_t value, enum retention retention)
{
    uint8_t buffer[32];
    struct record_writer record = record_begin(RECORD_PROGRESS, buffer, sizeof buffer);
    record_put_number(&record, field, value);
    recorder_write(&record, retention);
}

void marks_record_completed(uint64_t mark, enum retention retention)
{
    record_progress(FIELD_MARK, mark, retention);
}

void marks_record_up_to_date(void)
{
    uint64_t mark = __atomic_load_n(&latest, __ATOMIC_RELAXED);
    if (!__atomic_load_n(&has_missed, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&latest_promised, mark, __ATOMIC_RELAXED) != mark)
        record_progress(FIELD_FLAGS, 1, RETAIN_PINNED);
}

void marks_note_missed(const struct call *call, const char *reason)
{
    if (!__atomic_exchange_n(&has_missed, true, __ATOMIC_RELAXED))
        notice("CLTRACE_BLAME cannot mark %s: %s", call->binding->info->name, reason);
}
