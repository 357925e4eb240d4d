/* Fuzzes the reader's framing: the input is a trace file, and its size picks the command. */
#include "test/fuzz/fuzz.h"
#include "test/fuzz/invoke.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    invoke_report((struct bytes){data, size}, (unsigned)size);
    return 0;
}
