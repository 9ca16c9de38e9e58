/*
 * Puts records from several CPUs in time order. The queue holds copies of their raw bytes, and
 * records with equal times keep the order in which they came. A zeroed queue is empty.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vector.h"

struct order_item {
    uint64_t time, sequence;
    void *tag; /* the caller's */
    uint8_t *data;
    size_t size;
};

struct order_queue {
    VECTOR(struct order_item) heap;
    uint64_t pushed;
    size_t bytes;    /* held now */
    uint8_t *popped; /* the bytes last handed out */
};

void order_free(struct order_queue *queue);
void order_push(struct order_queue *queue, uint64_t time, struct bytes record, void *tag);
/* Takes the oldest record unless it is later than `until`. Its bytes last until the next pop. */
bool order_pop(struct order_queue *queue, uint64_t until, struct order_item *item);
