#include "gensyms/jit/history.h"

#include "common/base/text.h"

void jit_steps_add(jit_step_vector *steps, uint64_t end, struct trc_growth when)
{
    struct jit_step *last = steps->count ? vector_last(steps) : NULL;
    if (last && (!when.before || last->when.before >= when.before))
        last->end = end;
    else if (when.before)
        vector_push(steps, (struct jit_step){end, when});
}

const struct jit_step *jit_steps_find(const jit_step_vector *steps, uint64_t end)
{
    if (!steps || !steps->count)
        return NULL;
    size_t low = 0, high = steps->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (steps->items[middle].end < end)
            low = middle + 1;
        else
            high = middle;
    }
    return &steps->items[low];
}

static uint64_t take_number(struct bytes *text)
{
    struct bytes word = text_take_word(text);
    bool negative = word.size && word.data[0] == '-';
    uint64_t value;
    if (!word.size ||
        !text_parse_decimal((struct bytes){word.data + negative, word.size - negative}, &value))
        return 0;
    return negative ? -value : value;
}

void jit_facts_take(struct jit_facts *facts, const struct trc_fact *fact)
{
    struct bytes text = text_bytes(fact->value);
    if (!strcmp(fact->key, TRC_FACT_JIT_MAP)) {
        facts->shares_map = true;
        facts->continues_map |= !strcmp(fact->value, "continued");
    } else if (!strcmp(fact->key, TRC_FACT_JIT_UNTIL)) {
        facts->until = take_number(&text);
        facts->buffered = text_ends_with(fact->value, "buffered");
    } else if (!strcmp(fact->key, TRC_FACT_JIT_IMAGES)) {
        for (facts->images.count = 0; text.size && facts->images.count < TRC_JIT_IMAGES_MAX;) {
            struct jit_image *image = vector_add(&facts->images);
            image->serial = take_number(&text);
            image->pid = (uint32_t)take_number(&text);
            image->from = take_number(&text);
            image->until = take_number(&text);
            image->clock_offset = (int64_t)take_number(&text);
        }
    }
}

void jit_claims_free(struct jit_claims *claims)
{
    vector_free(&claims->spans);
    vector_free(&claims->times);
}

void jit_claims_add(struct jit_claims *claims, uint64_t start, uint64_t end, uint64_t time)
{
    spans_add(&claims->spans, start, end, (uint32_t)claims->times.count);
    vector_push(&claims->times, time);
}

/* The highest rank wins an overlap, so the ranks are dealt again from the latest to the earliest.
 */
void jit_claims_settle(struct jit_claims *claims)
{
    AUTO_VECTOR u64_vector times = claims->times;
    claims->times = (u64_vector){0};
    vector_each (time, &times)
        vector_push(&claims->times, ~*time);
    u64_vector_sort_unique(&claims->times);
    vector_each (span, &claims->spans)
        span->rank = (uint32_t)u64_count_at_most(claims->times.items, claims->times.count,
                                                 ~times.items[span->rank]) -
                     1;
    vector_each (time, &claims->times)
        *time = ~*time;
    spans_flatten(&claims->spans);
}

uint64_t jit_claims_first(const struct jit_claims *claims, uint64_t start, uint64_t end)
{
    const span_vector *spans = &claims->spans;
    uint64_t first = UINT64_MAX;
    for (size_t i = spans_seek(spans, start); i < spans->count && spans->items[i].start < end; i++)
        first = MIN_OF(first, claims->times.items[spans->items[i].rank]);
    return first;
}
