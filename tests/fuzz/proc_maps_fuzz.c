#include "common/target/proc_maps.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error *check(void *context, const struct proc_mapping *mapping)
{
    (void)context;
    if (mapping->end < mapping->start ||
        proc_maps_live_length(mapping->path) > strlen(mapping->path))
        abort();
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_free(proc_maps_parse((struct bytes){data, size}, check, NULL));
    return 0;
}
