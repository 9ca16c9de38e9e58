#include "formats/trc/fact_store.h"

#include "formats/trc/layout.h"

void fact_store_free(struct fact_store *store)
{
    vector_each (subject, &store->subjects)
        buffer_free(&subject->records);
    vector_free(&store->subjects);
    map_free(&store->by_process);
    buffer_free(&store->pending);
    *store = (struct fact_store){0};
}

static struct fact_subject *find_subject(const struct fact_store *store, uint64_t process)
{
    uint32_t at = map_get(&store->by_process, process, 0);
    return at == MAP_NONE ? NULL : &store->subjects.items[at];
}

/* False when the subject has this very fact. */
static bool replace_record(struct fact_subject *subject, const struct trc_fact *fact)
{
    struct buffer *records = &subject->records;
    struct cursor in = cursor_over(buffer_bytes(records));
    for (size_t left; (left = cursor_left(&in));) {
        struct trc_fact old = trc_fact_decode(&in);
        if (strcmp(old.key, fact->key) != 0)
            continue;
        if (!strcmp(old.value, fact->value))
            return false;
        size_t rest = cursor_left(&in);
        memmove(records->data + records->size - left, records->data + records->size - rest, rest);
        records->size -= left - rest;
        subject->count--;
        break;
    }
    trc_fact_encode(fact, records);
    subject->count++;
    return true;
}

void fact_store_add(struct fact_store *store, const struct trc_fact *fact)
{
    if (!fact->tid) {
        uint32_t next = (uint32_t)store->subjects.count;
        uint32_t at = map_intern(&store->by_process, fact->process, 0, next);
        if (at == next)
            vector_push(&store->subjects,
                        (struct fact_subject){.process = fact->process, .segment = store->segment});
        if (!replace_record(&store->subjects.items[at], fact))
            return;
    }
    trc_fact_encode(fact, &store->pending);
    store->pending_count++;
}

void fact_store_forget(struct fact_store *store, uint64_t process)
{
    struct fact_subject *subject = find_subject(store, process);
    if (!subject)
        return;
    buffer_free(&subject->records);
    *subject = store->subjects.items[--store->subjects.count];
    *map_at(&store->by_process, subject->process, 0) = (uint32_t)(subject - store->subjects.items);
    map_remove(&store->by_process, process, 0);
}

void fact_store_repeat(struct fact_store *store, uint64_t process)
{
    struct fact_subject *subject = find_subject(store, process);
    if (!subject || subject->segment == store->segment)
        return;
    subject->segment = store->segment;
    buffer_append(&store->pending, subject->records.data, subject->records.size);
    store->pending_count += subject->count;
}

size_t fact_store_repeat_size(const struct fact_store *store, uint64_t process)
{
    const struct fact_subject *subject = find_subject(store, process);
    return subject && subject->segment != store->segment ? subject->records.size : 0;
}

void fact_store_write(struct fact_store *store, struct buffer *out)
{
    buffer_put_uvar(out, store->pending_count);
    buffer_append(out, store->pending.data, store->pending.size);
    store->pending_count = store->pending.size = 0;
}
