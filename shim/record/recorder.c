#include "shim/record/recorder.h"

#include <pthread.h>

#include "shim/host/process.h"
#include "shim/host/system.h"
#include "shim/record/notice.h"
#include "shim/record/settings.h"
#include "shim/record/store.h"

/* Of records with equal ticks, the one from the lower journal comes first. */
enum {
    FACTS_JOURNAL,
    KEPT_JOURNAL,
    OVERFLOW_JOURNAL,
    FIRST_THREAD_JOURNAL,
};

/* Passed on to a later thread when its own ends, so that short threads do not each cost a slot. */
struct thread_space {
    struct journal journal; /* without a chunk if the file had no slot to spare */
    bool asked_for_slot;
    struct thread_space *next_idle;
    uint8_t scratch[MAX_RECORD_SIZE];
};

__thread struct thread this_thread;
unsigned recorder_generation;

static struct {
    pthread_mutex_t lock;
    pid_t pid;
    uint64_t stream, started_ns;
    bool is_active, is_forked, saw_failure;
    struct journal kept, overflow, captured;
    uint32_t journals;
    struct thread_space *idle;
} recorder;

static pthread_key_t space_key;
static bool has_space_key;
static void (*fork_resets[64])(void);
static size_t fork_reset_count;

static void begin_stream(bool is_forked)
{
    recorder_generation++;
    uint64_t stream = store_reset();
    journal_release(&recorder.kept);
    memset(&recorder, 0, sizeof recorder);
    pthread_mutex_init(&recorder.lock, NULL);
    recorder.pid = getpid();
    recorder.stream = stream;
    recorder.started_ns = clock_nanoseconds();
    recorder.is_forked = is_forked;
    recorder.journals = FIRST_THREAD_JOURNAL;
    if (!journal_start(&recorder.kept, stream, KEPT_JOURNAL, RETAIN_KEPT))
        store_accepts = false;
}

/* No lock is taken before a fork: that could deadlock the program, and the child wants none of this state. */
static void begin_child_stream(void)
{
    begin_stream(true);
    this_thread.id = 0;
    if (this_thread.space)
        this_thread.space->asked_for_slot = false;
    for (size_t i = 0; i < fork_reset_count; i++)
        fork_resets[i]();
}

void recorder_on_fork(void (*reset)(void))
{
    if (fork_reset_count < COUNT_OF(fork_resets))
        fork_resets[fork_reset_count++] = reset;
}

static void retire_space(void *retired)
{
    struct thread_space *space = retired;
    this_thread.busy = true;
    this_thread.space = NULL;
    this_thread.journal = NULL;
    pthread_mutex_lock(&recorder.lock);
    space->next_idle = recorder.idle;
    recorder.idle = space;
    pthread_mutex_unlock(&recorder.lock);
    this_thread.busy = false;
}

void recorder_start(void)
{
    settings_read();
    notice_start();
    clock_start();
    begin_stream(false);
    pthread_atfork(NULL, NULL, begin_child_stream);
}

static uint32_t thread_id(void)
{
    if (!this_thread.id)
        this_thread.id = (uint32_t)syscall(SYS_gettid);
    return this_thread.id;
}

static void open_trace(void)
{
    struct journal facts;
    uint8_t *buffer = system_allocate(MAX_RECORD_SIZE);
    if (buffer && journal_start(&facts, recorder.stream, FACTS_JOURNAL, RETAIN_PINNED)) {
        struct record_writer record = record_begin(RECORD_PROCESS, buffer, MAX_RECORD_SIZE);
        process_describe(&record, clock_nanoseconds() - recorder.started_ns, recorder.is_forked);
        journal_append(&facts, record_finish(&record), thread_id(), 0);
        if (store_open(&facts))
            store_attach(&recorder.kept, true);
    }
    system_release(buffer, MAX_RECORD_SIZE);
    if (recorder.kept.backing == BACKING_MEMORY)
        __atomic_store_n(&store_accepts, false, __ATOMIC_RELAXED);
    if (!has_space_key)
        has_space_key = pthread_key_create(&space_key, retire_space) == 0;
}

bool recorder_is_active(void)
{
    return __atomic_load_n(&recorder.is_active, __ATOMIC_ACQUIRE);
}

static bool is_recording(void)
{
    return __atomic_load_n(&store_accepts, __ATOMIC_RELAXED);
}

bool recorder_activate(void)
{
    if (recorder_is_active())
        return is_recording();
    pthread_mutex_lock(&recorder.lock);
    if (!recorder.is_active && is_recording())
        open_trace();
    __atomic_store_n(&recorder.is_active, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&recorder.lock);
    return is_recording();
}

static struct thread_space *thread_space(void)
{
    if (this_thread.space)
        return this_thread.space;
    pthread_mutex_lock(&recorder.lock);
    struct thread_space *space = recorder.idle;
    if (space)
        recorder.idle = space->next_idle;
    pthread_mutex_unlock(&recorder.lock);
    if (!space)
        space = system_allocate(sizeof *space);
    if (space && has_space_key)
        pthread_setspecific(space_key, space);
    this_thread.journal = space ? &space->journal : NULL;
    return this_thread.space = space;
}

uint8_t *recorder_scratch(void)
{
    struct thread_space *space = thread_space();
    return space ? space->scratch : NULL;
}

static void give_slot(struct journal *journal, uint32_t number, bool essential)
{
    enum retention retention = journal == &recorder.captured ? RETAIN_CAPTURED : RETAIN_ROUTINE;
    if (journal_start(journal, recorder.stream, number, retention) && !store_attach(journal, essential))
        journal_release(journal);
}

/* A thread's records alternate between journals, so their ticks must rise strictly across each change. */
static void write_shared(struct journal *journal, struct bytes record, enum retention retention)
{
    pthread_mutex_lock(&recorder.lock);
    if (journal == &recorder.overflow && !journal->chunk)
        give_slot(journal, OVERFLOW_JOURNAL, true);
    else if (journal == &recorder.captured && !journal->chunk)
        give_slot(journal, __atomic_fetch_add(&recorder.journals, 1, __ATOMIC_RELAXED), true);
    uint64_t now = clock_tick();
    uint64_t tick = now > this_thread.tick ? now : this_thread.tick + 1;
    if (journal->chunk && journal_append(journal, record, thread_id(), tick)) {
        this_thread.tick = journal->tick + 1;
        if (retention > journal->retention)
            journal->retention = retention;
    }
    pthread_mutex_unlock(&recorder.lock);
}

static struct journal *ask_for_journal(void)
{
    struct thread_space *space = thread_space();
    if (space && !space->asked_for_slot) {
        space->asked_for_slot = true;
        give_slot(&space->journal, __atomic_fetch_add(&recorder.journals, 1, __ATOMIC_RELAXED), false);
    }
    return space && space->journal.chunk ? &space->journal : NULL;
}

static inline struct journal *own_journal(void)
{
    struct thread_space *space = this_thread.space;
    return space && space->journal.chunk ? &space->journal : ask_for_journal();
}

static inline void write_routine(struct bytes record, uint64_t now)
{
    struct journal *journal = own_journal();
    if (!journal) {
        write_shared(&recorder.overflow, record, RETAIN_ROUTINE);
        return;
    }
    journal_append(journal, record, thread_id(), now > this_thread.tick ? now : this_thread.tick);
    this_thread.tick = journal->tick;
}

void recorder_write(const struct record_writer *record, enum retention retention)
{
    if (is_recording() && retention == RETAIN_ROUTINE)
        write_routine(record_finish(record), clock_tick());
    else if (is_recording())
        write_shared(retention == RETAIN_CAPTURED ? &recorder.captured : &recorder.kept, record_finish(record),
                     retention);
}

void recorder_write_at_once(const struct record_writer *record)
{
    if (is_recording())
        write_routine(record_finish(record), 0);
}

void recorder_pin_latest(void)
{
    struct journal *journal = own_journal();
    pthread_mutex_lock(&recorder.lock);
    (journal ? journal : &recorder.overflow)->retention = RETAIN_PINNED;
    pthread_mutex_unlock(&recorder.lock);
}

void recorder_note_failure(void)
{
    __atomic_store_n(&recorder.saw_failure, true, __ATOMIC_RELAXED);
}

static bool owns_trace(void)
{
    return recorder_is_active() && getpid() == recorder.pid;
}

void recorder_exit(int status)
{
    bool saw_failure = __atomic_load_n(&recorder.saw_failure, __ATOMIC_RELAXED);
    if (owns_trace())
        store_close(status & 0xff, settings.keep_only_failed && (status & 0xff) == 0 && !saw_failure);
}

void recorder_exec_begins(void)
{
    if (owns_trace())
        store_mark_end(STREAM_EXECUTED, 0);
}

void recorder_exec_failed(void)
{
    if (owns_trace())
        store_mark_end(STREAM_OPEN, 0);
}
