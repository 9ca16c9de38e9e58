#include "gensyms/code/capture.h"

#include "common/base/map.h"
#include "gensyms/code/memory.h"

enum {
    WINDOW = 2048,          /* on each side of an address that no function holds */
    SMALL_CALLEE = 512,     /* the largest function that is kept only to show it never returns */
    ROW_SIZE_MAX = 1 << 16, /* so that tprof decompresses little to see one function */
};

struct capture {
    struct elf_memory elf;
    struct code_image image;
    VECTOR(struct code_part) functions;  /* by address */
    VECTOR(struct code_part) cold_parts; /* by owner */
    u64_vector starts;                   /* of `functions` */
    struct map outlined;
    code_range_vector code, data;
};

static size_t read_image(void *context, uint64_t address, size_t size, struct buffer *out)
{
    struct capture *capture = context;
    return elf_memory_read(&capture->elf, address, size, out);
}

static bool find_function(void *context, uint64_t address, struct code_part *part)
{
    const struct capture *capture = context;
    size_t low = u64_count_at_most(capture->starts.items, capture->starts.count, address);
    if (!low || address >= capture->functions.items[low - 1].end)
        return false;
    *part = capture->functions.items[low - 1];
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const struct code_part *left = a, *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->end, right->end);
}

static int compare_owners(const void *a, const void *b)
{
    const struct code_part *left = a, *right = b;
    return COMPARE(left->owner, right->owner);
}

static void index_functions(struct capture *capture, const struct syms_builder *builder)
{
    vector_each (row, &builder->functions) {
        struct code_part part = {row->start, row->start + row->size, row->owner, row->name != 0,
                                 row->flags & SYMS_FUNCTION_THUMB};
        if (part.end <= part.start)
            continue;
        vector_push(&capture->functions, part);
        if (part.owner)
            vector_push(&capture->cold_parts, part);
    }
    vector_sort(&capture->functions, compare_starts);
    vector_each (function, &capture->functions)
        vector_push(&capture->starts, function->start);
    vector_sort(&capture->cold_parts, compare_owners);
}

/* Those that only exceptions reach have no jump that leads to them. */
static void add_known_cold_parts(const struct capture *capture, struct outline *outline)
{
    struct code_part key = {.owner = outline->parts.items[0].start};
    const struct code_part *first = capture->cold_parts.items;
    const struct code_part *cold =
        first ? bsearch(&key, first, capture->cold_parts.count, sizeof key, compare_owners) : NULL;
    while (cold && cold > first && cold[-1].owner == key.owner)
        cold--;
    for (; cold && cold <= vector_last(&capture->cold_parts) && cold->owner == key.owner; cold++)
        outline_add_part(outline, *cold);
}

/* A program's own fatal-error routine has no well-known name, so tprof must see its code. */
static void keep_dead_ends(struct capture *capture, struct code_part part)
{
    AUTO_VECTOR u64_vector calls = {0};
    outline_calls(&capture->image, part, &calls);
    u64_vector_sort_unique(&calls);
    struct code_part callee;
    vector_each (call, &calls)
        if (find_function(capture, *call, &callee) && callee.end - callee.start <= SMALL_CALLEE &&
            outline_ends_in_call(&capture->image, callee))
            vector_push(&capture->code, (struct code_range){callee.start, callee.end});
}

static void keep_outline(struct capture *capture, struct outline *outline)
{
    outline_complete(&capture->image, outline);
    vector_each (table, &outline->tables)
        if (!table->is_code)
            vector_push(&capture->data, table->extent);
    vector_each (pointer, &outline->pointers)
        vector_push(&capture->data, *pointer);
    if (capture->elf.request->everything)
        return;
    vector_each (part, &outline->parts) {
        vector_push(&capture->code, (struct code_range){part->start, part->end});
        keep_dead_ends(capture, *part);
    }
}

static bool is_new(struct capture *capture, uint64_t start)
{
    size_t count = capture->outlined.count;
    return map_intern(&capture->outlined, start, 0, count) == count;
}

static void keep_function(struct capture *capture, struct code_part part)
{
    if (!is_new(capture, part.start))
        return;
    vector_push(&capture->code, (struct code_range){part.start, part.end});
    struct code_part owner = outline_owner(&capture->image, part);
    if (owner.start != part.start && !is_new(capture, owner.start))
        return;
    AUTO_OUTLINE struct outline outline = {0};
    outline_add_part(&outline, owner);
    add_known_cold_parts(capture, &outline);
    keep_outline(capture, &outline);
}

static void keep_addresses(struct capture *capture, const uint64_t *addresses, size_t count)
{
    AUTO_VECTOR code_range_vector windows = {0};
    for (size_t i = 0; i < count; i++) {
        const struct memory_section *section = elf_memory_section(&capture->elf, addresses[i]);
        struct code_part part;
        if (!section || !section->executable)
            continue;
        if (find_function(capture, addresses[i], &part)) {
            keep_function(capture, part);
            continue;
        }
        uint64_t offset = (addresses[i] - section->start) & ~(uint64_t)3;
        uint64_t start = section->start + offset - MIN_OF(offset, WINDOW);
        uint64_t end = section->start + MIN_OF(offset + WINDOW, section->bytes.size);
        vector_push(&windows, (struct code_range){start, end});
    }
    code_ranges_merge(&windows, 0);
    vector_each (window, &windows) {
        AUTO_OUTLINE struct outline outline = {0};
        outline_add_part(&outline, (struct code_part){window->start, window->end});
        keep_outline(capture, &outline);
    }
}

static void keep_everything(struct capture *capture)
{
    vector_each (section, &capture->elf.sections)
        if (section->executable)
            vector_push(&capture->code,
                        (struct code_range){section->start, section->start + section->bytes.size});
    vector_each (function, &capture->functions)
        keep_function(capture, *function);
}

/* Stores the parts of the range that the file has. */
static void store(struct capture *capture, struct code_range range, uint32_t flags,
                  struct syms_builder *builder)
{
    AUTO_BUFFER struct buffer bytes = {0};
    while (range.start < range.end) {
        bytes.size = 0;
        if (!elf_memory_read(&capture->elf, range.start,
                             MIN_OF(range.end - range.start, ROW_SIZE_MAX), &bytes)) {
            uint64_t next = range.end;
            vector_each (section, &capture->elf.sections)
                if (section->start > range.start)
                    next = MIN_OF(next, section->start);
            range.start = next;
            continue;
        }
        syms_builder_add_code(builder, range.start, buffer_bytes(&bytes), flags,
                              (struct syms_interval){0});
        if (!capture->elf.request->everything)
            vector_push(&builder->covers,
                        (struct syms_cover_row){range.start, bytes.size, SYMS_DETAIL_CODE});
        range.start += bytes.size;
    }
}

/* Rows may not overlap, so a table that lies inside code splits it. */
static void store_all(struct capture *capture, struct syms_builder *builder)
{
    AUTO_VECTOR code_range_vector all = {0};
    vector_each (range, &capture->code)
        vector_push(&all, *range);
    vector_each (range, &capture->data)
        vector_push(&all, *range);
    code_ranges_merge(&all, 0);
    elf_memory_data_in_code(&capture->elf, &capture->data);
    code_ranges_merge(&capture->data, 0);

    size_t next = 0;
    vector_each (range, &all) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            while (next < capture->data.count && capture->data.items[next].end <= at)
                next++;
            const struct code_range *data =
                next < capture->data.count ? &capture->data.items[next] : NULL;
            bool is_data = data && data->start <= at;
            end = !data ? range->end : MIN_OF(range->end, is_data ? data->end : data->start);
            store(capture, (struct code_range){at, end}, is_data ? SYMS_CODE_DATA : 0, builder);
        }
    }
}

static bool has_code(const struct elf_memory *elf)
{
    vector_each (section, &elf->sections)
        if (section->executable)
            return true;
    return false;
}

void code_capture(const struct code_request *request, struct syms_builder *builder)
{
    struct capture capture = {0};
    elf_memory_open(request, &capture.elf);
    if (capture.elf.unreadable)
        syms_builder_warn(builder, "the file is damaged, so some of its code cannot be shown");
    if (has_code(&capture.elf)) {
        const struct module_info *module = &request->elf->image.module;
        capture.image = (struct code_image){
            .machine = module->machine,
            .bits = module->bits,
            .big_endian = module->big_endian,
            .slide = request->placement.bias,
            .context = &capture,
            .read = read_image,
            .find = find_function,
        };
        index_functions(&capture, builder);
        if (request->everything) {
            keep_everything(&capture);
            builder->header.covers_all |= SYMS_DETAIL_CODE;
        } else {
            keep_addresses(&capture, request->addresses, request->address_count);
        }
        store_all(&capture, builder);
    }
    elf_memory_free(&capture.elf);
    vector_free(&capture.functions);
    vector_free(&capture.starts);
    vector_free(&capture.cold_parts);
    map_free(&capture.outlined);
    vector_free(&capture.code);
    vector_free(&capture.data);
}
