/*
 * What a reader will need to know of a machine that is gone by then, gathered when a failure happens; see
 * format/trace/facts.h. Only regular files and folders are opened, never a device, and nothing is loaded.
 */
#pragma once

#include "shim/call/call.h"
#include "shim/hook/client.h"

void facts_start(void);

/* These three want the thread marked busy, and may change errno. */
void facts_dlopen_failed(const struct dlopen_attempt *attempt);
void facts_symbol_missing(const char *name, const void *caller, const void *library);
void facts_call_failed(const struct call *call);

/* For each opendir(), which is how an ICD loader shows the folder that it reads. Keeps errno. */
void facts_folder_opened(const char *path, const void *caller);
