/* Telling which container runtime the process is in, since the fix for a missing library depends on it. */
#pragma once

/* A static name, or NULL on a plain host. */
const char *container_runtime(void);
