/* The tables of one thread in the Firefox Profiler's processed format, and what threads share. */
#pragma once

#include "postproc/profile/profile.h"
#include "postproc/render/json.h"

/* Firefox counts from 0, so a string's or a source's index is its number in the pool less one. */
struct firefox_shared {
    struct string_pool strings, sources;
    u32_vector libs; /* the profile's modules */
    struct map lib_index;
};

void firefox_shared_free(struct firefox_shared *shared);

/* It borrows the profile and `shared`. */
struct firefox_tables *firefox_tables_new(const struct profile *profile,
                                          struct firefox_shared *shared);
void firefox_tables_free(struct firefox_tables *tables);
DEFINE_AUTO(firefox_tables, firefox_tables_free)

/* The index of one of the profile's stacks, which is added with all that it refers to. */
uint32_t firefox_tables_add_stack(struct firefox_tables *tables, uint32_t stack);
/* Appends the tables as members of a JSON object. */
void firefox_tables_append(const struct firefox_tables *tables, struct json *out);
/* Appends the member that the frames' categories index. */
void firefox_append_categories(struct json *out);
