#include "postproc/profile/pages.h"

#include "common/base/hash.h"

/* Pages are listed under every block that they touch, so their own size does not matter. */
#define BLOCK_BITS 12
/* Enough to tell rewritten code, and few enough that code added nearby seldom counts as such. */
#define DIGEST_BYTES 8

static const u32_vector *list_at(const struct profile *profile, const struct identity *module,
                                 uint64_t address)
{
    uint32_t list = map_get(&profile->page_blocks, identity_hash(module), address >> BLOCK_BITS);
    return list == MAP_NONE ? NULL : &profile->page_lists.items[list];
}

static size_t versions_until(const struct profile *profile, const u32_vector *list, uint64_t time)
{
    size_t low = 0, high = list ? list->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (profile->pages.items[list->items[middle]].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_repeat(const struct profile *profile, const struct trc_page *page)
{
    const u32_vector *list = list_at(profile, &page->module, page->address);
    size_t count = versions_until(profile, list, page->time);
    if (!count)
        return false;
    const struct trc_page *old = &profile->pages.items[list->items[count - 1]];
    return old->time == page->time && old->address == page->address &&
           old->bytes.size == page->bytes.size &&
           !memcmp(old->bytes.data, page->bytes.data, page->bytes.size);
}

void pages_add(struct profile *profile, const struct trc_page *page)
{
    if (!page->bytes.size || is_repeat(profile, page))
        return;
    uint64_t module = identity_hash(&page->module);
    uint64_t last = (page->address + page->bytes.size - 1) >> BLOCK_BITS;
    for (uint64_t block = page->address >> BLOCK_BITS; block <= last; block++) {
        uint32_t next = (uint32_t)profile->page_lists.count;
        uint32_t found = map_intern(&profile->page_blocks, module, block, next);
        vector_resize(&profile->page_lists, next + (found == next));
        u32_vector *list = &profile->page_lists.items[found];
        size_t at = versions_until(profile, list, page->time);
        vector_push(list, 0);
        memmove(list->items + at + 1, list->items + at,
                (list->count - 1 - at) * sizeof *list->items);
        list->items[at] = (uint32_t)profile->pages.count;
    }
    vector_push(&profile->pages, *page);
}

const struct trc_page *profile_find_page(const struct profile *profile, uint32_t module,
                                         uint64_t address, uint64_t time)
{
    const u32_vector *list =
        list_at(profile, &profile->modules.items[module].info.identity, address);
    for (size_t i = versions_until(profile, list, time); i--;) {
        const struct trc_page *page = &profile->pages.items[list->items[i]];
        if (address - page->address < page->bytes.size)
            return page;
    }
    return NULL;
}

static struct bytes digested(const struct trc_page *page, uint64_t address)
{
    size_t at = (size_t)(address - page->address);
    return (struct bytes){page->bytes.data + at, MIN_OF(page->bytes.size - at, DIGEST_BYTES)};
}

static bool is_filler(struct bytes code)
{
    return !memcmp(code.data, code.data + 1, code.size - 1);
}

bool pages_in_doubt(const struct profile *profile, uint32_t module, uint64_t address, uint64_t time)
{
    const struct trc_page *page = profile_find_page(profile, module, address, time);
    if (!page || time >= page->doubt_until || !page->time)
        return false;
    const struct trc_page *before = profile_find_page(profile, module, address, page->time - 1);
    if (!before)
        return false;
    struct bytes old = digested(before, address), new = digested(page, address);
    return !is_filler(old) && memcmp(old.data, new.data, MIN_OF(old.size, new.size)) != 0;
}

uint64_t pages_digest(const struct profile *profile, uint32_t module, uint64_t address,
                      uint64_t time, uint64_t *until)
{
    const u32_vector *list =
        list_at(profile, &profile->modules.items[module].info.identity, address);
    size_t next = versions_until(profile, list, time);
    if (list && next < list->count)
        *until = MIN_OF(*until, profile->pages.items[list->items[next]].time);
    const struct trc_page *page = profile_find_page(profile, module, address, time);
    if (!page)
        return 0;
    bool in_doubt = pages_in_doubt(profile, module, address, time);
    if (in_doubt)
        *until = MIN_OF(*until, page->doubt_until);
    struct bytes code = digested(page, address);
    return hash_bytes(code.data, code.size, in_doubt);
}
