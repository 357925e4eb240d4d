/* Call this before using libelf. Doing so also links in what some builds of its static library lack. */
#pragma once

void libelf_start(void);
