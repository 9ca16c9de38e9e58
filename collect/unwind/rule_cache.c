#include "collect/unwind/rule_cache.h"

#include "collect/unwind/cfi.h"
#include "collect/unwind/code.h"

#define SITES_MAX 60000
#define MODULES_MAX 4096
#define OPERATIONS_MAX 65536
#define TABLE_MEMORY_MAX (8U << 20)
#define PROLOGUE_STRIDE 128
#define PROLOGUE_REACH 8192

struct cached_module {
    struct layout layout;
    bool readable;
    struct cfi *cfi;
    const struct runtime *runtime; /* or NULL */
    const void *runtime_state;
};

/* One address of one module, while its file is on loan. */
struct query {
    struct rule_cache *cache;
    struct cached_module *module;
    struct elf_source file;
    struct code_window code;
    bool is_return;
};

static const struct site unreadable_site = {.rule.kind = RULE_UNREADABLE};
static const struct site generated_site = {.flags = SITE_FOLLOWS_CALL, .rule.kind = RULE_MISSING};

static void drop_tables(struct rule_cache *cache, const struct cached_module *but)
{
    cache->table_memory = 0;
    vector_each (module, &cache->modules)
        if (*module != but)
            cfi_free(TAKE((*module)->cfi));
}

void rule_cache_free(struct rule_cache *cache)
{
    drop_tables(cache, NULL);
    vector_each (module, &cache->modules)
        layout_free(&(*module)->layout);
    map_free(&cache->site_numbers);
    map_free(&cache->module_numbers);
    map_free(&cache->gap_distances);
    vector_free(&cache->sites);
    vector_free(&cache->modules);
    vector_free(&cache->operations);
    arena_free(&cache->arena);
    *cache = (struct rule_cache){0};
}

void rule_cache_trim(struct rule_cache *cache)
{
    if (cache->sites.count + cache->gap_distances.count > SITES_MAX ||
        cache->modules.count > MODULES_MAX || cache->operations.count > OPERATIONS_MAX)
        rule_cache_free(cache);
}

static bool table_rule(struct query *query, uint64_t address, struct rule *rule)
{
    struct rule_cache *cache = query->cache;
    struct cached_module *module = query->module;
    if (cache->table_memory > TABLE_MEMORY_MAX)
        drop_tables(cache, module);
    if (!module->cfi)
        module->cfi = cfi_new(&module->layout);
    size_t before = cfi_memory(module->cfi);
    bool found = cfi_rule(module->cfi, &query->file, address, &cache->operations, rule);
    cache->table_memory += cfi_memory(module->cfi) - before;
    return found;
}

/* Whether the address follows the entry point, with no other function's tables in between. */
static bool in_entry_code(struct query *query, uint64_t address)
{
    const struct layout *layout = &query->module->layout;
    struct rule rule;
    if (!extent_holds(&layout->entry, address))
        return false;
    if (layout->arch->code.runs_straight)
        return layout->arch->code.runs_straight(layout, &query->file, layout->entry.address,
                                                address);
    for (uint64_t at = layout->entry.address; at < address; at += 4)
        if (table_rule(query, at, &rule))
            return false;
    return true;
}

static void find_rule(struct query *query, struct rule *rule)
{
    const struct layout *layout = &query->module->layout;
    const struct unwind_arch *arch = layout->arch;
    /* A call may be the last instruction of its function. */
    uint64_t address = query->code.address - query->is_return;
    if (table_rule(query, address, rule)) {
        /* The back chain is always right at a call, even if a leaf has hidden the base register. */
        if (arch->chain == CHAIN_BACK && query->is_return && rule->kind == RULE_EXACT &&
            rule->cfa.base != arch->sp)
            rule->cfa = rule_load(arch->sp, 0);
        /* i386's entry code holds a small function of its own, which its table does not know. */
        if (rule->kind == RULE_OUTERMOST && !query->is_return)
            code_frameless_rule(&query->code, rule);
        return;
    }
    if (!query->is_return &&
        (code_stub_rule(&query->code, rule) || code_frameless_rule(&query->code, rule)))
        return;
    if (in_entry_code(query, address)) {
        *rule = (struct rule){.kind = RULE_OUTERMOST};
        return;
    }
    if (!arch->code.infer_rule ||
        !arch->code.infer_rule(layout, &query->file, query->code.address, query->is_return, rule))
        *rule = (struct rule){.kind = RULE_MISSING};
}

static bool keeps_frame_pointer(struct query *query, uint64_t function)
{
    const struct unwind_arch *arch = query->module->layout.arch;
    struct code_window code;
    struct rule rule;
    code_window_read(&code, &query->module->layout, &query->file, function + CODE_REACH);
    size_t end = arch->code.prologue_end((struct bytes){code.bytes, sizeof code.bytes});
    return end && table_rule(query, function + end, &rule) && rule.cfa.base == arch->fp;
}

static bool is_frameless(struct query *query)
{
    const struct layout *layout = &query->module->layout;
    uint8_t code[PROLOGUE_STRIDE + 3];
    struct rule rule;
    /* Tables are asked ever more rarely, since a long stretch without any tends to go on. */
    for (uint64_t back = PROLOGUE_STRIDE; back <= PROLOGUE_REACH; back += PROLOGUE_STRIDE) {
        uint64_t from = query->code.address - back;
        size_t size = layout_read_at(layout, &query->file, from, code, sizeof code);
        size_t at = layout->arch->code.last_prologue((struct bytes){code, size});
        if (at < size)
            return table_rule(query, from + at, &rule);
        if (size == 0 || ((back & (back - 1)) == 0 && table_rule(query, from, &rule)))
            return true;
    }
    return false;
}

static void read_call(struct query *query, struct site *site)
{
    const struct layout *layout = &query->module->layout;
    uint64_t target = 0;
    vector_each (starter, &layout->starters)
        if (extent_holds(starter, query->code.address - query->is_return))
            site->flags |= SITE_IN_STARTER;
    if (!query->is_return || !layout->arch->code.follows_call(&query->code, &target))
        return;
    site->flags |= SITE_FOLLOWS_CALL;
    site->callee = (uint32_t)target;
    if (target && layout->arch->code.prologue_end && keeps_frame_pointer(query, target))
        site->flags |= SITE_CALLS_FRAMED;
}

static bool is_chained(const struct query *query, const struct rule *rule)
{
    const struct unwind_arch *arch = query->module->layout.arch;
    if (rule->kind != RULE_EXACT || rule->cfa.operation_count)
        return false;
    if (arch->chain == CHAIN_RECORD)
        return rule->cfa.base == arch->fp && rule->cfa.offset == 2 * arch->word;
    for (unsigned i = 0; query->is_return && i < rule->saved_count; i++)
        if (rule->saved[i].target == arch->fp && rule->saved[i].base == SLOT_CFA)
            return rule->saved[i].offset + arch->word == rule->return_address.offset;
    return false;
}

static void describe(struct query *query, struct site *site)
{
    const struct cached_module *module = query->module;
    struct runtime_file file = {&module->layout, &query->file, module->runtime_state};
    read_call(query, site);
    /* Go has its own code for the return from a signal handler. */
    if (code_signal_rule(&query->code, &site->rule) ||
        (module->runtime &&
         module->runtime->describe(&file, query->code.address, query->is_return, site)))
        return;
    find_rule(query, &site->rule);
    if (is_chained(query, &site->rule))
        site->flags |= SITE_CHAINED;
    if (site->rule.kind == RULE_MISSING && module->layout.arch->code.last_prologue &&
        is_frameless(query))
        site->flags |= SITE_FRAMELESS;
}

static struct cached_module *find_module(struct rule_cache *cache,
                                         const struct trc_keyed_module *module,
                                         const struct elf_source *file)
{
    uint32_t next = (uint32_t)cache->modules.count;
    uint32_t number = map_intern(&cache->module_numbers, module->key, 0, next);
    if (number == next) {
        struct cached_module *added = arena_alloc(&cache->arena, 1, sizeof *added);
        added->readable = layout_read(file, &module->info, &added->layout);
        struct runtime_file lent = {&added->layout, file};
        added->runtime = added->readable ? runtime_open(&lent, &cache->arena) : NULL;
        added->runtime_state = lent.state;
        vector_push(&cache->modules, added);
    }
    return cache->modules.items[number];
}

static const struct site *make_site(struct rule_cache *cache, const struct unwind_space *space,
                                    const struct unwind_arch *arch, const struct trc_frame *frame,
                                    uint64_t offset)
{
    struct query query = {.cache = cache, .file.fd = -1, .is_return = frame->is_return};
    if (!space->lend_file(space->context, frame->mapping, &query.file))
        return &unreadable_site;
    query.module = find_module(cache, frame->mapping->module, &query.file);
    const struct layout *layout = &query.module->layout;
    uint64_t address;
    if (!query.module->readable ||
        (arch &&
         (arch->cfi_machine != layout->arch->cfi_machine || arch->word != layout->arch->word)) ||
        !layout_address_of(layout, offset - frame->is_return, &address))
        return &unreadable_site;
    code_window_read(&query.code, layout, &query.file, address + frame->is_return);
    struct site site = {.address = (uint32_t)query.code.address};
    describe(&query, &site);
    return arena_copy(&cache->arena, &site,
                      offsetof(struct site, rule.saved) +
                          site.rule.saved_count * sizeof *site.rule.saved);
}

const struct site *rule_cache_site(struct rule_cache *cache, const struct unwind_space *space,
                                   const struct unwind_arch *arch, const struct trc_frame *frame)
{
    const struct trc_keyed_mapping *mapping = frame->mapping;
    if (mapping->module->info.kind == MODULE_GENERATED)
        return &generated_site;
    uint64_t offset = frame->address - mapping->start + mapping->offset;
    uint64_t module = mapping->module->key, place = offset << 1 | frame->is_return;
    struct recent_site *recent = &cache->recent[(offset ^ offset >> 10) % RECENT_SITES];
    if (recent->site && recent->place == place && recent->module == module)
        return recent->site;
    uint32_t next = (uint32_t)cache->sites.count;
    uint32_t number = map_intern(&cache->site_numbers, module, place, next);
    if (number == next)
        vector_push(&cache->sites, make_site(cache, space, arch, frame, offset));
    *recent = (struct recent_site){module, place, cache->sites.items[number]};
    return recent->site;
}

static uint32_t measure_gap(struct rule_cache *cache, const struct unwind_space *space,
                            const struct trc_frame *switcher, const struct runtime_gap *gap)
{
    const struct trc_keyed_mapping *mapping = switcher->mapping;
    struct elf_source source = {.fd = -1};
    uint64_t from;
    if (!space->lend_file(space->context, mapping, &source))
        return 0;
    const struct cached_module *module = find_module(cache, mapping->module, &source);
    if (!module->runtime || !module->runtime->fill_gap ||
        !layout_address_of(&module->layout, switcher->address - mapping->start + mapping->offset,
                           &from))
        return 0;
    struct runtime_file file = {&module->layout, &source, module->runtime_state};
    uint64_t to = module->runtime->fill_gap(&file, gap);
    return to ? (uint32_t)(to - from) : 0;
}

uint64_t rule_cache_fill_gap(struct rule_cache *cache, const struct unwind_space *space,
                             const struct trc_frame *switcher, const struct runtime_gap *gap)
{
    const struct trc_keyed_mapping *mapping = switcher->mapping;
    uint32_t place = (uint32_t)(switcher->address - mapping->start + mapping->offset);
    uint32_t *distance = map_at(&cache->gap_distances, map_pair(gap->inner, gap->callee),
                                map_pair((uint32_t)mapping->module->key, place));
    if (*distance == MAP_NONE)
        *distance = measure_gap(cache, space, switcher, gap);
    uint64_t address = switcher->address + (uint64_t)(int32_t)*distance;
    return *distance && address - mapping->start < mapping->size ? address : 0;
}
