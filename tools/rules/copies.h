/* The copies of a library that a search found, in words; and how to make the loader take another. */
#pragma once

#include "tools/rules/finding.h"

/* The latest search for this name or path, or NULL. */
const struct library_search *search_named(const struct process *process, const char *name);

/* A copy that has the symbol or version that the chosen one lacks, or NULL. */
const struct library_copy *better_copy(const struct library_search *search);

/* These three are phrases. The first gives "." for a bare name. */
const char *folder_of(const char *path);

/* "the entry /opt/lib of LD_LIBRARY_PATH", "the loader's cache" */
const char *phrase_way_to(const struct process *process, const struct library_copy *copy);

/* "is a link to nothing"; NULL for a usable copy. */
const char *phrase_flaw(const struct library_copy *copy);

/* The toolkit's libcuda for linking, which cannot run anything. */
bool is_stub_path(const char *path);

/* NVIDIA's forward-compatible libcuda, which serves an older kernel module on data-centre GPUs. */
bool is_compat_path(const char *path);

/* Says why the loader took the chosen copy. */
void evidence_choice(struct finding *finding, const struct process *process, const struct library_search *search);

/* Says where the loader looked. */
void evidence_search_path(struct finding *finding, const struct library_search *search);

/* How to be rid of the chosen copy, in favour of `better` unless that is NULL. */
void suggest_other_copy(struct finding *finding, const struct process *process, const struct library_search *search,
                        const struct library_copy *better);

/* Tells of a copy that the loader did not find or could not use, with its fix. False if that leaves nothing fixed. */
bool suggest_nearby_copy(struct finding *finding, const struct library_search *search);
