/*
 * RECORD_BUNDLED: written by `cltrace-report bundle`, never by the shim, directly after RECORD_PROCESS.
 *
 * The first has FLAGS. Each further one is a finding that the rules made before parts of the trace were left out:
 * INDEX, its place in the verdict; NAME, its id; KIND, its severity (0 error, 1 warning, 2 note); TEXT, its title; an
 * EVIDENCE for each line; FIX; COUNT, its repeats; and the PID and WALL_TIME of each process that has it.
 */
#pragma once

enum bundled_flag {
    BUNDLED_REDACTED = 1 << 0,
    BUNDLED_WITHOUT_SOURCE = 1 << 1,
    BUNDLED_TRIMMED = 1 << 2,
    BUNDLED_WITH_FINDINGS = 1 << 3, /* the recorded findings, if any, are all that this process has */

    /* The state of the original file, which a copy would not show. */
    BUNDLED_CUT = 1 << 4,
    BUNDLED_DAMAGED = 1 << 5,
    BUNDLED_LIVE = 1 << 6,
};
