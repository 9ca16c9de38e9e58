/*
 * What the unwinder must know about a language's runtime. Each has a file runtime_NAME.c and a row
 * in runtime.c, and any of its functions may be NULL.
 */
#pragma once

#include "collect/unwind/layout.h"
#include "collect/unwind/site.h"

/* A module's file, while it is on loan. Addresses are link-time ones. */
struct runtime_file {
    const struct layout *layout;
    const struct elf_source *source;
    const void *state; /* from open() */
};

/* Frames around one that a chain of frame pointers has left out, by the fields of their sites. */
struct runtime_gap {
    uint32_t inner;    /* the function that `switcher` called */
    uint32_t switcher; /* the frameless function that the missing frame called */
    uint32_t callee;   /* of the next frame in the chain */
};

struct runtime {
    /* What it needs of a module that it made, held by `arena`. NULL for any other module. */
    const void *(*open)(const struct runtime_file *file, struct arena *arena);
    /* Adds the rule and what else it knows to `site`. False leaves the address to the tables. */
    bool (*describe)(const struct runtime_file *file, uint64_t address, bool is_return,
                     struct site *site);
    /* The return address of the missing frame, or 0 unless only one is possible. */
    uint64_t (*fill_gap)(const struct runtime_file *file, const struct runtime_gap *gap);
    /*
     * Whether a process that maps the file at `path` may generate code that leaves the frame
     * pointer as its caller had it. `pid` is 0 for a process that cannot be asked.
     */
    bool (*omits_frame_pointers)(const char *path, uint32_t pid);
};

extern const struct runtime runtime_go, runtime_cpython, runtime_hotspot;

/* The runtime that made a module, or NULL. It sets file->state. */
const struct runtime *runtime_open(struct runtime_file *file, struct arena *arena);
bool runtime_omits_frame_pointers(const char *path, uint32_t pid);
