/* The text of kernels/probe.*, built into the tool. */
#pragma once

extern const char probe_cl[], probe_cu[], probe_ptx[];
