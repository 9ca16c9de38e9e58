/* The modules that a snapshot should cover, each once, with everything known about them so far. */
#pragma once

#include "common/base/map.h"
#include "common/base/vector.h"
#include "formats/syms/syms.h"
#include "formats/trc/trc.h"
#include "gensyms/jit/history.h"

#define VDSO_PATH "[vdso]"

/* The recording that a module was seen in. Text that is unknown is empty. */
struct origin {
    const char *trace, *host, *release, *boot_id;
    uint32_t owner; /* of the trace file */
    bool monotonic;
    uint64_t start_time, end_time, start_unix_time;
};

/* A file that came inside a trace. */
struct attachment {
    enum trc_file_kind kind;
    const char *path;
    struct buffer contents;
    jit_step_vector steps;
    bool broken; /* a piece was lost, so later ones are not added */
};

/* What the store has of a module. */
struct stock {
    bool is_kept; /* its layers go there */
    bool is_present, has_symbols, has_code, has_lines, has_sources;
    enum syms_source symbols_seen;
};

struct wanted_module {
    struct module_info info;
    string_vector other_paths;   /* where else the same module was seen */
    const struct origin *origin; /* NULL when it is not from a trace */
    bool everything;             /* details for all of it, not only for `offsets` */
    bool no_code;
    uint64_t samples; /* in its own code */
    struct stock stock;
    const char *fetched[2]; /* its debug file and its executable, from a server; or NULL */
    u64_vector offsets;     /* as locations have them; a return address is moved into its call */
    u64_vector variables;   /* link-time addresses of locks */
    VECTOR(struct syms_load) loads;
    VECTOR(struct attachment) attachments;
    uint32_t pid, inner_pid; /* of generated code, or 0 */
    struct jit_facts jit;
    /* Another boot of this kernel build, whose vmlinux layer will serve this one too; or NULL. */
    struct wanted_module *served_by;
    bool has_file_layer; /* set once its layers are made */
};

/* A zeroed plan is empty. Modules do not move. */
struct plan {
    VECTOR(struct wanted_module *) modules;
    struct map by_identity;
    struct plan *forebears; /* unsampled processes whose files a child needs; or NULL */
    bool incomplete;        /* some trace could not be read whole, so it may name more */
    struct arena arena;
};

void plan_free(struct plan *plan);
/* The module with this identity, which has no path when it is new. */
struct wanted_module *plan_module(struct plan *plan, const struct identity *identity);
/* The same, after noting what `info` says. A module without an identity goes by its path. */
struct wanted_module *plan_add(struct plan *plan, const struct module_info *info);
/* What is attached to the generated code of another process of the module's run; or NULL. */
const struct wanted_module *plan_relative(const struct plan *plan,
                                          const struct wanted_module *module, uint64_t serial);
void plan_add_path(struct plan *plan, struct wanted_module *module, const char *path);
/* Moves the modules that `part` has paths for into `plan`. */
void plan_absorb(struct plan *plan, struct plan *part);
/* Sorts the offsets, and lets the boots of one kernel build share a vmlinux. */
void plan_finish(struct plan *plan);

/* The sampled addresses, sorted, going by the segments of `layout`. */
void plan_addresses(const struct wanted_module *module, const struct module_info *layout,
                    u64_vector *addresses);
/* Empty when it has none. */
struct bytes plan_build_id(const struct wanted_module *module);
/* Whether nothing but its path and host says which file the module is. */
bool plan_is_unverifiable(const struct wanted_module *module);
/* A kernel module's name as the kernel spells it: no folder, no .ko, and _ in place of -. */
char *plan_kmod_name(const char *path) NEVER_NULL;
