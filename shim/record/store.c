#include "shim/record/store.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "base/layer.h"
#include "base/map.h"
#include "shim/host/system.h"
#include "shim/record/compact.h"
#include "shim/record/frame.h"
#include "shim/record/notice.h"
#include "shim/record/place.h"
#include "shim/record/settings.h"

enum {
    MAX_HELD_CHUNKS = 32,
    EAGER_TRIES = 100,
    PAUSES_BETWEEN_TRIES = 16,
};

bool store_accepts, store_wants_restating;

static struct {
    pthread_mutex_t lock;
    bool has_file, is_closed;
    struct regions regions;
    struct journal *attached;
    struct journal held[MAX_HELD_CHUNKS];
    size_t held_count;
    uint64_t restated_at; /* a count of routine packs; UINT64_MAX from the asking until it is done */
} store;

uint64_t store_reset(void)
{
    for (struct journal *journal = store.attached; journal; journal = journal->next)
        journal_release(journal);
    if (store.has_file)
        file_close(&store.regions.file);
    /* What another thread was changing at the fork cannot be trusted, so it is left behind and not freed. */
    memset(&store, 0, sizeof store);
    pthread_mutex_init(&store.lock, NULL);
    store_accepts = true;
    store_wants_restating = false;

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct trace_head *head = &store.regions.head;
    frame_raw_header(head->frame, sizeof *head - sizeof head->frame);
    head->chunk = (struct chunk_header){
        .magic = CHUNK_MAGIC,
        .version = TRACE_VERSION,
        .kind = CHUNK_HEAD,
        .size = sizeof *head - sizeof head->frame,
        .stream = hash_pair(hash_bytes(&now, sizeof now), (uint64_t)getpid()),
        .tick = clock_tick(),
        .time_ns = clock_nanoseconds(),
    };
    head->status.extent = sizeof *head;
    return head->chunk.stream;
}

static bool stop(int error)
{
    if (!store_accepts)
        return false;
    __atomic_store_n(&store_accepts, false, __ATOMIC_RELAXED);
    store.regions.head.status.stop_error = error;
    if (store.has_file)
        regions_write_head(&store.regions);
    notice("%s %.800s: %s", store.has_file ? "stopped recording to" : "not recording: cannot create",
           store.regions.file.path, strerror(error));
    return false;
}

/* The lock is held for a few writes, which is less time than it takes to sleep and be woken. */
static void lock_eagerly(void)
{
    for (int tries = 0; tries < EAGER_TRIES; tries++) {
        if (pthread_mutex_trylock(&store.lock) == 0)
            return;
        for (int pauses = 0; pauses < PAUSES_BETWEEN_TRIES; pauses++)
            system_pause();
    }
    pthread_mutex_lock(&store.lock);
}

/* Compression is the slow part, so it happens outside the lock. Returns with the lock held. */
static bool lock_and_add(const struct journal *journal)
{
    struct workspace *workspace = workspace_take();
    size_t size = workspace ? frame_compress(workspace, journal->chunk, journal->usual_retention != RETAIN_ROUTINE) : 0;
    lock_eagerly();
    errno = ENOMEM;
    bool added = store_accepts && size &&
                 regions_add_frame(&store.regions, workspace->frame, size, journal->retention, journal->events);
    if (!added)
        stop(errno);
    if (workspace)
        workspace_return(workspace);
    return added;
}

static bool create_file(void)
{
    struct regions *regions = &store.regions;
    int descriptor = place_create(regions->file.path);
    if (descriptor < 0)
        return stop(errno);
    file_adopt(&regions->file, descriptor);
    regions->limit = (settings.max_size - sizeof regions->head) / REGION_SIZE;
    if (!regions_write_head(regions)) {
        int error = errno;
        unlink(regions->file.path);
        file_close(&regions->file);
        return stop(error);
    }
    store.has_file = true;
    return true;
}

bool store_open(struct journal *facts)
{
    settings_complain();
    pthread_mutex_lock(&store.lock);
    bool opened = store_accepts && create_file();
    pthread_mutex_unlock(&store.lock);
    if (!opened)
        return false;

    /* The facts describe the process as a whole, so they sort before everything. */
    facts->chunk->tick = store.regions.head.chunk.tick;
    facts->chunk->time_ns = store.regions.head.chunk.time_ns;
    for (size_t i = 0; i <= store.held_count; i++) {
        struct journal *journal = i ? &store.held[i - 1] : facts;
        opened = lock_and_add(journal);
        pthread_mutex_unlock(&store.lock);
        journal_release(journal);
    }
    if (opened && !settings.quiet)
        notice("recording to %s%s", store.regions.file.path, layer_remark(store.regions.file.path));
    return opened;
}

static bool move_into_slot(struct journal *journal)
{
    uint8_t *slot = (uint8_t *)journal->chunk - RAW_FRAME_HEADER_SIZE;
    if (!regions_add_slot(&store.regions, slot, &journal->offset))
        return stop(errno);
    uint8_t *mapped = file_map(&store.regions.file, journal->offset, REGION_SIZE);
    if (mapped) {
        journal_release(journal);
        journal->chunk = (struct chunk_header *)(mapped + RAW_FRAME_HEADER_SIZE);
    }
    journal->backing = mapped ? BACKING_MAPPED : BACKING_WRITTEN;
    journal->next = store.attached;
    store.attached = journal;
    return true;
}

bool store_attach(struct journal *journal, bool essential)
{
    pthread_mutex_lock(&store.lock);
    bool attached =
        store_accepts && (essential || regions_can_retain(&store.regions, RETAIN_SLOT)) && move_into_slot(journal);
    pthread_mutex_unlock(&store.lock);
    return attached;
}

/* Only one journal is written before there is a file, and its own lock covers this. */
static void hold_in_memory(struct journal *journal)
{
    struct journal *copy = &store.held[store.held_count];
    if (store.held_count < MAX_HELD_CHUNKS && journal_start(copy, 0, 0, RETAIN_KEPT)) {
        memcpy(copy->chunk, journal->chunk, MAX_CHUNK_SIZE);
        copy->events = journal->events;
        store.held_count++;
    } else {
        store.regions.head.status.dropped += journal->events;
    }
    journal_restart_chunk(journal);
}

static bool write_part(const struct journal *journal, size_t start, size_t end)
{
    uint64_t offset = journal->offset + RAW_FRAME_HEADER_SIZE + start;
    return file_write(&store.regions.file, offset, (const uint8_t *)journal->chunk + start, end - start) || stop(errno);
}

/* At least an eighth of the cap is routine, so what is written after each sixteenth is always there. */
static void ask_to_restate_if_due(void)
{
    uint64_t packs = store.regions.routine_packs;
    if (packs > store.restated_at && packs - store.restated_at > store.regions.limit / 16) {
        store.restated_at = UINT64_MAX;
        __atomic_store_n(&store_wants_restating, true, __ATOMIC_RELAXED);
    }
}

void store_note_restated(void)
{
    pthread_mutex_lock(&store.lock);
    store.restated_at = store.regions.routine_packs;
    pthread_mutex_unlock(&store.lock);
}

bool store_seal(struct journal *journal)
{
    if (journal->backing == BACKING_MEMORY) {
        hold_in_memory(journal);
        return true;
    }
    bool sealed = lock_and_add(journal);
    if (sealed) {
        ask_to_restate_if_due();
        journal_restart_chunk(journal);
        sealed = journal->backing != BACKING_WRITTEN || write_part(journal, 0, sizeof *journal->chunk);
    }
    pthread_mutex_unlock(&store.lock);
    return sealed;
}

bool store_write_through(struct journal *journal, uint32_t used_before)
{
    size_t ticks = sizeof *journal->chunk, records = journal->chunk->records_offset;
    size_t word = offsetof(struct chunk_header, used);
    pthread_mutex_lock(&store.lock);
    bool written = store_accepts &&
                   write_part(journal, ticks + used_tick_bytes(used_before), ticks + journal->tick_bytes) &&
                   write_part(journal, records + used_record_bytes(used_before), records + journal->record_bytes) &&
                   write_part(journal, word, word + sizeof journal->chunk->used);
    pthread_mutex_unlock(&store.lock);
    return written;
}

bool store_has_lasting_room(void)
{
    pthread_mutex_lock(&store.lock);
    bool has_room = !store.has_file || regions_can_retain(&store.regions, RETAIN_KEPT);
    pthread_mutex_unlock(&store.lock);
    return has_room;
}

/* A signal handler may end the process while its own thread holds the lock, so this wait must be able to give up. */
static bool lock_for_ending(void)
{
    for (int tries = 0; tries < 2000; tries++) {
        if (pthread_mutex_trylock(&store.lock) == 0)
            return true;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000}, NULL);
    }
    return false;
}

static void write_end(enum stream_end end, int value)
{
    struct stream_status *status = &store.regions.head.status;
    status->end = end;
    status->end_value = value;
    status->end_thread = (uint32_t)syscall(SYS_gettid);
    status->end_tick = clock_tick();
    status->end_time_ns = clock_nanoseconds();
    regions_write_head(&store.regions);
}

void store_mark_end(enum stream_end end, int value)
{
    if (!store.has_file || store.is_closed)
        return;
    bool locked = lock_for_ending();
    write_end(end, value);
    if (locked)
        pthread_mutex_unlock(&store.lock);
}

void store_close(int exit_status, bool delete)
{
    if (!store.has_file || __atomic_exchange_n(&store.is_closed, true, __ATOMIC_ACQ_REL))
        return;
    bool locked = lock_for_ending();
    write_end(STREAM_EXITED, exit_status);
    if (!file_is_at_its_path(&store.regions.file)) {
        if (store_accepts)
            notice("%s was deleted or moved while it was being recorded", store.regions.file.path);
    } else if (delete) {
        unlink(store.regions.file.path);
    } else if (locked) {
        compact_trace(&store.regions, store.attached);
    }
    __atomic_store_n(&store_accepts, false, __ATOMIC_RELAXED);
    if (locked)
        pthread_mutex_unlock(&store.lock);
}
