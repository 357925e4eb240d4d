/*
 * Linked with the shim's own objects, so that one process can be timed with and without them: processes differ in speed
 * by more than the shim costs. A bypassed call still makes one jump. For x86-64, while no other thread is in a call.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/call/binding.h"
#include "shim/hook/hook.h"

EXPORTED void bench_bypass(bool bypasses);

static void protect_thunks(int access)
{
    uintptr_t lead = (uintptr_t)call_thunks % (uintptr_t)getpagesize();
    if (mprotect((void *)((uintptr_t)call_thunks - lead), lead + sizeof call_thunks, access) != 0)
        abort();
}

void bench_bypass(bool bypasses)
{
    static char originals[sizeof call_thunks];
    if (!originals[0])
        memcpy(originals, call_thunks, sizeof originals);
    protect_thunks(PROT_READ | PROT_WRITE | PROT_EXEC);
    for (size_t i = 0; i < THUNK_COUNT && bindings[i].real; i++) {
        char *thunk = (char *)(uintptr_t)call_thunks + i * THUNK_SIZE;
        uint8_t jump[THUNK_SIZE] = {0xff, 0x25, 2, [6] = 0xcc, 0xcc}; /* jmp *2(%rip), to the address that follows */
        memcpy(jump + 8, &bindings[i].real, sizeof(void *));
        memcpy(thunk, bypasses ? (const void *)jump : originals + i * THUNK_SIZE, THUNK_SIZE);
    }
    protect_thunks(PROT_READ | PROT_EXEC);
}
