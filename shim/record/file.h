/*
 * The trace file as bytes. The program may close or reuse any descriptor, and may limit file sizes: neither may turn
 * into a write to its files, or a signal. Functions return false with errno set. The store's lock covers them.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct file {
    char path[PATH_MAX];
    int descriptor;
    struct stat identity;
};

/* Takes over a new file's descriptor, moves it out of the program's way, and locks it for as long as it is open. */
void file_adopt(struct file *file, int descriptor);
void file_close(struct file *file);

/* False once it has been deleted, moved or replaced. */
bool file_is_at_its_path(const struct file *file);

bool file_write(struct file *file, uint64_t offset, const void *data, size_t size);
bool file_read(struct file *file, uint64_t offset, void *data, size_t size);
bool file_resize(struct file *file, uint64_t size);

/* A shared mapping of bytes that have all been written; NULL where the file system makes that unsafe. */
void *file_map(struct file *file, uint64_t offset, size_t size);
void file_unmap(void *memory, size_t size);
