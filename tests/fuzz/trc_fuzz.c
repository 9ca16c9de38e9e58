#include "tests/fuzz/payloads.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return mutate_half(data, size, max_size, seed, CONTAINER_TRC);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise(data, size, CONTAINER_TRC);
    return 0;
}
