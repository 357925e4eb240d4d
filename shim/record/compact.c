#include "shim/record/compact.h"

#include <stdio.h>

#include "shim/host/system.h"
#include "shim/record/frame.h"

#define COPY_SUFFIX ".part"

struct copy {
    struct file file;
    struct trace_head head;
    struct workspace *workspace;
};

static bool is_worth_it(const struct regions *regions)
{
    uint64_t used = 0;
    array_each (region, &regions->all)
        used += region->used;
    return used < regions->head.status.extent / 8 * 7;
}

static bool append(struct copy *copy, size_t size)
{
    uint64_t offset = copy->head.status.extent;
    copy->head.status.extent += size;
    return file_write(&copy->file, offset, copy->workspace->frame, size);
}

static bool copy_pack(struct copy *copy, struct regions *regions, size_t index)
{
    size_t size = regions->all.items[index].used;
    return file_read(&regions->file, region_offset(index), copy->workspace->frame, size) && append(copy, size);
}

static bool copy_open_chunks(struct copy *copy, const struct journal *journals, enum retention retention)
{
    for (const struct journal *journal = journals; journal; journal = journal->next) {
        if (journal->usual_retention != retention)
            continue;
        size_t size = frame_compress(copy->workspace, journal->chunk, true);
        if (!size || !append(copy, size))
            return false;
    }
    return true;
}

/* What the rest depends on goes first, so that a copy which is cut off later still makes sense. */
static bool fill(struct copy *copy, struct regions *regions, const struct journal *journals)
{
    for (size_t i = 0; i < regions->all.count; i++) {
        enum retention retention = regions->all.items[i].retention;
        if ((retention == RETAIN_KEPT || retention == RETAIN_PINNED) && !copy_pack(copy, regions, i))
            return false;
    }
    if (!copy_open_chunks(copy, journals, RETAIN_KEPT))
        return false;
    for (uint32_t pack = regions->oldest; pack; pack = regions->all.items[pack - 1].next) {
        if (!copy_pack(copy, regions, pack - 1))
            return false;
    }
    if (!copy_open_chunks(copy, journals, RETAIN_ROUTINE))
        return false;
    for (size_t i = 0; i < regions->all.count; i++) {
        if (regions->all.items[i].retention == RETAIN_CAPTURED && !copy_pack(copy, regions, i))
            return false;
    }
    return copy_open_chunks(copy, journals, RETAIN_CAPTURED) &&
           file_write(&copy->file, 0, &copy->head, sizeof copy->head);
}

void compact_trace(struct regions *regions, const struct journal *open_journals)
{
    static struct copy copy;
    size_t length = strlen(regions->file.path);
    if (!is_worth_it(regions) || length + sizeof COPY_SUFFIX > sizeof copy.file.path)
        return;
    memcpy(copy.file.path, regions->file.path, length);
    memcpy(copy.file.path + length, COPY_SUFFIX, sizeof COPY_SUFFIX);
    copy.head = regions->head;
    copy.head.status.extent = sizeof copy.head;
    copy.workspace = workspace_take();
    int descriptor = copy.workspace ? system_open(copy.file.path, O_RDWR | O_CREAT | O_EXCL) : -1;
    if (descriptor < 0)
        return;

    syscall(SYS_fchown, descriptor, regions->file.identity.st_uid, regions->file.identity.st_gid);
    file_adopt(&copy.file, descriptor);
    if (!fill(&copy, regions, open_journals) || rename(copy.file.path, regions->file.path) != 0)
        unlink(copy.file.path);
    file_close(&copy.file);
}
