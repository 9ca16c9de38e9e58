/* The ELF files under the directories of -S, listed when they are first needed. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/map.h"
#include "common/base/vector.h"

/* Zeroed but for `directories`, it is ready. */
struct file_search {
    const string_vector *directories;
    bool listed;
    string_vector paths;
    struct map by_build_id, by_name;
    struct arena text;
};

void file_search_free(struct file_search *search);
/* A file that has its code, or NULL. Paths last as long as the search. */
const char *file_search_by_build_id(struct file_search *search, struct bytes build_id);
/* NULL as well when different files have that base name. */
const char *file_search_by_name(struct file_search *search, const char *name);
