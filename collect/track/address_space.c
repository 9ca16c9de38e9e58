#include "collect/track/address_space.h"

static uint64_t end_of(const struct mapping *mapping)
{
    return mapping->traced.start + mapping->traced.size;
}

static struct mapping *mapping_new(uint64_t *keys, struct module *module, uint64_t start,
                                   uint64_t end, uint64_t offset)
{
    struct mapping *mapping = must_malloc(sizeof *mapping);
    *mapping = (struct mapping){
        .traced = {++*keys, &module->traced, start, end - start, offset},
        .module = module_hold(module),
        .references = 1,
    };
    return mapping;
}

static struct mapping *mapping_part(uint64_t *keys, const struct mapping *whole, uint64_t start,
                                    uint64_t end)
{
    uint64_t offset = whole->traced.offset + (start - whole->traced.start);
    struct mapping *part = mapping_new(keys, whole->module, start, end, offset);
    part->overlaid = whole->overlaid;
    return part;
}

void mapping_release(struct mapping *mapping)
{
    if (--mapping->references)
        return;
    module_release(mapping->module);
    free(mapping);
}

void address_space_free(struct address_space *space)
{
    vector_each (mapping, &space->mappings)
        mapping_release(*mapping);
    vector_free(&space->mappings);
}

void address_space_copy(struct address_space *space, const struct address_space *from)
{
    vector_reserve(&space->mappings, from->mappings.count);
    vector_each (mapping, &from->mappings) {
        (*mapping)->references++;
        vector_push(&space->mappings, *mapping);
    }
}

size_t address_space_search(const struct address_space *space, uint64_t address)
{
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(space->mappings.items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t at = address_space_search(space, address);
    if (at == space->mappings.count || space->mappings.items[at]->traced.start > address)
        return NULL;
    return space->mappings.items[at];
}

/* Puts `mapping`, which may be NULL, in the place of whatever [start, end) holds. */
static void replace(struct address_space *space, uint64_t *keys, uint64_t start, uint64_t end,
                    struct mapping *mapping)
{
    vector_reserve(&space->mappings, 2);
    struct mapping **all = space->mappings.items, *added[3];
    size_t first = address_space_search(space, start), last = first, count = 0;
    while (last < space->mappings.count && all[last]->traced.start < end)
        last++;

    if (first < last && all[first]->traced.start < start)
        added[count++] = mapping_part(keys, all[first], all[first]->traced.start, start);
    if (mapping)
        added[count++] = mapping;
    if (first < last && end_of(all[last - 1]) > end)
        added[count++] = mapping_part(keys, all[last - 1], end, end_of(all[last - 1]));

    for (size_t i = first; i < last; i++)
        mapping_release(all[i]);
    if (first + count != last)
        memmove(all + first + count, all + last, (space->mappings.count - last) * sizeof *all);
    memcpy(all + first, added, count * sizeof *all);
    space->mappings.count += count - (last - first);
}

struct mapping *address_space_map(struct address_space *space, uint64_t *keys,
                                  struct module *module, uint64_t start, uint64_t size,
                                  uint64_t offset)
{
    uint64_t end = start + MIN_OF(size, UINT64_MAX - start);
    if (start == end)
        return NULL;
    struct mapping *mapping = mapping_new(keys, module, start, end, offset);
    replace(space, keys, start, end, mapping);
    return mapping;
}

void address_space_unmap(struct address_space *space, uint64_t *keys, uint64_t start, uint64_t end)
{
    if (start < end)
        replace(space, keys, start, end, NULL);
}
