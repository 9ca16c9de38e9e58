/* Every place that the user offered for finding files. Once opened, threads may share it. */
#pragma once

#include "common/target/host.h"
#include "gensyms/dwarf/dwarf.h"
#include "gensyms/find/file_index.h"
#include "gensyms/find/servers.h"
#include "gensyms/plan/options.h"
#include "gensyms/read/elf_object.h"
#include "gensyms/read/kallsyms_table.h"

/* An ELF file of -b or -k. */
struct named_file {
    const char *path;
    struct elf_image image; /* identified */
    bool is_kernel;
    uint64_t kernel_anchor; /* the link-time address that a boot's load address stands for */
};

struct kallsyms_copy {
    const char *path;
    struct kallsyms_table table;
};

struct search {
    struct host_facts host;
    const char *sysroot; /* or NULL */
    const string_vector *folders;
    struct file_index index;
    struct servers *servers; /* NULL without --debuginfod */
    VECTOR(struct named_file) named;
    VECTOR(struct kallsyms_copy) kallsyms;
    struct arena arena;
};

/* Borrows from `options`. A file that is named and cannot be used is an error. */
struct error *search_open(const struct options *options, struct search *search) MUST_CHECK;
void search_free(struct search *search);

/* Appends where a path of the target may be here: inside the sysroot, then on this machine. */
void search_add_rooted(const struct search *search, const char *path, struct arena *arena,
                       string_vector *paths);
/* Appends the places that are known for a build id. */
void search_add_build_id(const struct search *search, struct bytes id, struct arena *arena,
                         string_vector *paths);
/* The module whose debug information refers to other files. */
struct search_scope {
    const struct search *search;
    struct bytes build_id; /* or empty */
};

/* Finds those files. It borrows the scope. */
struct debug_finder search_finder(const struct search_scope *scope);
