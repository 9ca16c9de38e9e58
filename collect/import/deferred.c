#include "collect/import/deferred.h"

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

void deferred_free(struct deferred_chains *chains)
{
    vector_each (chain, &chains->all)
        vector_free(&chain->addresses);
    vector_free(&chains->all);
    vector_free(&chains->joined);
    map_free(&chains->by_cookie);
}

static bool is_deferred(const struct record_sample *sample)
{
    return sample->chain_count >= 2 &&
           sample->chain[sample->chain_count - 2] == CONTEXT_USER_DEFERRED;
}

static struct deferred_chain *chain_of(struct deferred_chains *chains, uint64_t cookie)
{
    uint32_t index = map_intern(&chains->by_cookie, cookie, 0, (uint32_t)chains->all.count);
    if (index == chains->all.count)
        vector_push(&chains->all, (struct deferred_chain){cookie});
    return &chains->all.items[index];
}

void deferred_expect(struct deferred_chains *chains, const struct record_sample *sample)
{
    if (!is_deferred(sample))
        return;
    struct deferred_chain *chain = chain_of(chains, sample->chain[sample->chain_count - 1]);
    chains->awaited += !chain->users++ && !chain->has_come;
}

/* Another CPU's ring may have been read first, so a chain can precede its samples. */
void deferred_add(struct deferred_chains *chains, struct cursor *in)
{
    struct deferred_chain *chain = chain_of(chains, cursor_u64(in));
    uint64_t count = cursor_u64(in);
    if (chain->has_come || count > cursor_left(in) / sizeof count)
        return;
    while (count--)
        vector_push(&chain->addresses, cursor_u64(in));
    chain->has_come = true;
    chains->awaited -= chain->users != 0;
}

static void forget(struct deferred_chains *chains, struct deferred_chain *chain)
{
    uint64_t cookie = chain->cookie;
    chains->awaited -= !chain->has_come;
    vector_free(&chain->addresses);
    *chain = chains->all.items[--chains->all.count];
    *map_at(&chains->by_cookie, chain->cookie, 0) = (uint32_t)(chain - chains->all.items);
    map_remove(&chains->by_cookie, cookie, 0);
}

void deferred_join(struct deferred_chains *chains, struct record_sample *sample)
{
    if (!is_deferred(sample))
        return;
    uint32_t index = map_get(&chains->by_cookie, sample->chain[sample->chain_count - 1], 0);
    struct deferred_chain *chain = index == MAP_NONE ? NULL : &chains->all.items[index];
    sample->chain_count -= 2;
    chains->missing += !chain || !chain->has_come;
    if (!chain)
        return;
    chains->joined.count = 0;
    for (size_t i = 0; i < sample->chain_count; i++)
        vector_push(&chains->joined, sample->chain[i]);
    vector_each (address, &chain->addresses)
        vector_push(&chains->joined, *address);
    sample->chain = chains->joined.items;
    sample->chain_count = chains->joined.count;
    if (chain->users && !--chain->users)
        forget(chains, chain);
}
