#include "collect/unwind/runtime.h"

static const struct runtime *const runtimes[] = {&runtime_go, &runtime_cpython, &runtime_hotspot};

const struct runtime *runtime_open(struct runtime_file *file, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->open && (file->state = runtimes[i]->open(file, arena)))
            return runtimes[i];
    return NULL;
}

bool runtime_omits_frame_pointers(const char *path, uint32_t pid)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->omits_frame_pointers && runtimes[i]->omits_frame_pointers(path, pid))
            return true;
    return false;
}
