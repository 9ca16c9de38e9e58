/*
 * Reads a thread's Python frames from its process's memory. The caller sees to it that the thread
 * does not run meanwhile. Each thread of the collector has a reader of its own.
 *
 * Each part calls only later ones: reader, code, interpreter, names, layout, image.
 */
#pragma once

#include "collect/python/frames.h"
#include "collect/python/names.h"

/* NULL when `names` is, and the other functions then find no Python anywhere. */
struct python_reader *python_reader_new(struct python_names *names);
void python_reader_free(struct python_reader *reader);

/* The frames last until the next call. */
struct python_stack python_read(struct python_reader *reader, uint32_t pid, uint32_t tid);
/* The same from pairs of an address and its word, which the thread with that state noted itself. */
struct python_stack python_read_noted(struct python_reader *reader, uint32_t pid, uint64_t state,
                                      const uint64_t *pairs, uint32_t count);
bool python_is_in(struct python_reader *reader, uint32_t pid, uint32_t tid);
/* Whether a futex is part of the global interpreter lock. */
bool python_is_gil(struct python_reader *reader, uint32_t pid, uint32_t tid, uint64_t futex);
