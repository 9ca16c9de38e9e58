#include "collect/track/order.h"

static bool is_before(const struct order_item *a, const struct order_item *b)
{
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

void order_free(struct order_queue *queue)
{
    vector_each (item, &queue->heap)
        free(item->data);
    vector_free(&queue->heap);
    free(queue->popped);
    *queue = (struct order_queue){0};
}

void order_push(struct order_queue *queue, uint64_t time, struct bytes record, void *tag)
{
    struct order_item item = {time, queue->pushed++, tag, must_copy(record.data, record.size),
                              record.size};
    vector_push(&queue->heap, item);
    struct order_item *heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at && is_before(&item, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
    queue->bytes += record.size;
}

bool order_pop(struct order_queue *queue, uint64_t until, struct order_item *item)
{
    struct order_item *heap = queue->heap.items;
    if (!queue->heap.count || heap[0].time > until)
        return false;
    *item = heap[0];
    free(queue->popped);
    queue->popped = item->data;
    queue->bytes -= item->size;

    size_t count = --queue->heap.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
            child++;
        if (!is_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return true;
}
