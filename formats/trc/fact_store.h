/*
 * The facts that the writer has yet to write, and those that it must write again. A segment can be
 * read alone, so it repeats the facts of the run and of each process that it samples. A zeroed
 * store is empty.
 */
#pragma once

#include "common/base/map.h"
#include "common/base/vector.h"
#include "formats/trc/trc.h"

/* The run or a process. */
struct fact_subject {
    uint64_t process;
    struct buffer records;
    size_t count;
    uint64_t segment; /* the last one that was given them */
};

struct fact_store {
    VECTOR(struct fact_subject) subjects;
    struct map by_process;
    uint64_t segment;
    struct buffer pending;
    size_t pending_count;
};

void fact_store_free(struct fact_store *store);
/* A fact about the run or a process that says nothing new is dropped. */
void fact_store_add(struct fact_store *store, const struct trc_fact *fact);
void fact_store_forget(struct fact_store *store, uint64_t process);

static inline void fact_store_next_segment(struct fact_store *store)
{
    store->segment++;
}

/* Makes the subject's facts pending, unless this segment has them. */
void fact_store_repeat(struct fact_store *store, uint64_t process);
/* The bytes that this would add. */
size_t fact_store_repeat_size(const struct fact_store *store, uint64_t process);
/* Appends the count and the records of what is pending. */
void fact_store_write(struct fact_store *store, struct buffer *out);
