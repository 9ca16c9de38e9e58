#include "gensyms/plan/plan.h"

#include "common/base/hash.h"
#include "common/base/text.h"

/* More would only lengthen the search for a module that is gone. */
#define OTHER_PATHS_MAX 8

static void module_free(struct wanted_module *module)
{
    vector_each (attachment, &module->attachments) {
        buffer_free(&attachment->contents);
        vector_free(&attachment->steps);
    }
    vector_free(&module->jit.images);
    vector_free(&module->attachments);
    vector_free(&module->other_paths);
    vector_free(&module->offsets);
    vector_free(&module->variables);
    vector_free(&module->loads);
}

void plan_free(struct plan *plan)
{
    vector_each (module, &plan->modules)
        module_free(*module);
    if (plan->forebears)
        plan_free(plan->forebears);
    vector_free(&plan->modules);
    map_free(&plan->by_identity);
    arena_free(&plan->arena);
    *plan = (struct plan){0};
}

static struct wanted_module *intern(struct plan *plan, const struct identity *identity,
                                    uint64_t hash)
{
    for (uint64_t collisions = 0;; collisions++) {
        uint32_t index = map_intern(&plan->by_identity, hash, collisions, plan->modules.count);
        if (index == plan->modules.count) {
            struct wanted_module *module = arena_alloc(&plan->arena, 1, sizeof *module);
            module->info.identity = *identity;
            vector_push(&plan->modules, module);
        }
        if (identity_equal(&plan->modules.items[index]->info.identity, identity))
            return plan->modules.items[index];
    }
}

struct wanted_module *plan_module(struct plan *plan, const struct identity *identity)
{
    return intern(plan, identity, identity_hash(identity));
}

static const struct wanted_module *find(const struct plan *plan, const struct identity *identity)
{
    for (uint64_t collisions = 0;; collisions++) {
        uint32_t index = map_get(&plan->by_identity, identity_hash(identity), collisions);
        if (index == MAP_NONE)
            return NULL;
        if (identity_equal(&plan->modules.items[index]->info.identity, identity))
            return plan->modules.items[index];
    }
}

const struct wanted_module *plan_relative(const struct plan *plan,
                                          const struct wanted_module *module, uint64_t serial)
{
    struct identity identity = identity_generated(module->info.identity.bytes, serial);
    const struct wanted_module *found = find(plan, &identity);
    return found || !plan->forebears ? found : find(plan->forebears, &identity);
}

void plan_add_path(struct plan *plan, struct wanted_module *module, const char *path)
{
    if (module->other_paths.count == OTHER_PATHS_MAX || strcmp(module->info.path, path) == 0)
        return;
    vector_each (other, &module->other_paths)
        if (strcmp(*other, path) == 0)
            return;
    vector_push(&module->other_paths, arena_string(&plan->arena, path));
}

struct wanted_module *plan_add(struct plan *plan, const struct module_info *info)
{
    struct wanted_module *module =
        info->identity.tag == IDENTITY_NONE
            ? intern(plan, &info->identity, hash_bytes(info->path, strlen(info->path), 0))
            : plan_module(plan, &info->identity);
    if (!module->info.path || (!module->info.segment_count && info->segment_count))
        module->info = module_copy(info, &plan->arena);
    plan_add_path(plan, module, info->path);
    return module;
}

static const struct origin *copy_origin(const struct origin *origin, struct arena *arena)
{
    struct origin *copy = arena_copy(arena, origin, sizeof *origin);
    copy->trace = arena_string(arena, origin->trace);
    copy->host = arena_string(arena, origin->host);
    copy->release = arena_string(arena, origin->release);
    copy->boot_id = arena_string(arena, origin->boot_id);
    return copy;
}

static bool has_attachment_like(const struct wanted_module *module, size_t count,
                                const struct attachment *attachment)
{
    for (size_t i = 0; i < count; i++) {
        const struct attachment *own = &module->attachments.items[i];
        if (own->kind == attachment->kind && own->contents.size >= attachment->contents.size &&
            (own->kind == TRC_FILE_MODULE ||
             (strcmp(own->path, attachment->path) == 0 &&
              (module->info.identity.tag == IDENTITY_GENERATED ||
               !memcmp(own->contents.data, attachment->contents.data, attachment->contents.size)))))
            return true;
    }
    return false;
}

static void absorb_module(struct plan *plan, struct wanted_module *from)
{
    struct wanted_module *to = plan_add(plan, &from->info);
    vector_each (path, &from->other_paths)
        plan_add_path(plan, to, *path);
    if (!to->origin && from->origin)
        to->origin = copy_origin(from->origin, &plan->arena);
    to->no_code |= from->no_code;
    to->samples += from->samples;
    if (!to->pid) {
        to->pid = from->pid;
        to->inner_pid = from->inner_pid;
    }
    if (!to->jit.images.count) {
        to->jit = from->jit;
        from->jit = (struct jit_facts){0};
    }
    /* Ranks sample much the same places, so repeats are dropped before the list would grow. */
    if (to->offsets.count + from->offsets.count > to->offsets.capacity) {
        u64_vector_sort_unique(&to->offsets);
        vector_reserve(&to->offsets, to->offsets.count + from->offsets.count);
    }
    vector_each (offset, &from->offsets)
        vector_push(&to->offsets, *offset);
    vector_each (address, &from->variables)
        vector_push(&to->variables, *address);
    u64_vector_sort_unique(&to->variables);

    size_t known = to->attachments.count;
    vector_each (attachment, &from->attachments) {
        if (has_attachment_like(to, known, attachment))
            continue;
        attachment->path = arena_string(&plan->arena, attachment->path);
        vector_push(&to->attachments, *attachment);
        *attachment = (struct attachment){0};
    }
}

void plan_absorb(struct plan *plan, struct plan *part)
{
    vector_each (at, &part->modules) {
        struct wanted_module *module = *at;
        if (module->info.path) {
            absorb_module(plan, module);
        } else if (module->info.identity.tag == IDENTITY_GENERATED && module->attachments.count) {
            if (!plan->forebears)
                plan->forebears = arena_alloc(&plan->arena, 1, sizeof *plan);
            module->info.path = "";
            absorb_module(plan->forebears, module);
        }
    }
    plan->incomplete |= part->incomplete;
}

static void share_kernel(struct plan *plan, struct map *builds, uint32_t index)
{
    struct wanted_module *module = plan->modules.items[index];
    const struct identity *identity = &module->info.identity;
    if (module->info.kind != MODULE_KERNEL || identity->tag != IDENTITY_KERNEL || !identity->size ||
        !identity->load_address)
        return;
    uint64_t build = hash_bytes(identity->bytes, identity->size, 0);
    struct wanted_module *first = plan->modules.items[map_intern(builds, build, 0, index)];
    if (first == module)
        return;
    module->served_by = first;
    first->everything |= module->everything;
    first->no_code |= module->no_code;
    uint64_t shift = first->info.identity.load_address - identity->load_address;
    vector_each (offset, &module->offsets)
        vector_push(&first->offsets, *offset + shift);
}

void plan_finish(struct plan *plan)
{
    AUTO_MAP struct map builds = {0};
    for (uint32_t i = 0; i < plan->modules.count; i++)
        share_kernel(plan, &builds, i);
    vector_each (module, &plan->modules)
        u64_vector_sort_unique(&(*module)->offsets);
}

void plan_addresses(const struct wanted_module *module, const struct module_info *layout,
                    u64_vector *addresses)
{
    uint64_t address;
    addresses->count = 0;
    vector_each (offset, &module->offsets)
        if (module_address_of(layout, *offset, &address))
            vector_push(addresses, address);
    u64_vector_sort_unique(addresses);
}

struct bytes plan_build_id(const struct wanted_module *module)
{
    const struct identity *identity = &module->info.identity;
    bool has_one = identity->tag == IDENTITY_BUILD_ID || identity->tag == IDENTITY_KERNEL;
    return (struct bytes){identity->bytes, has_one ? identity->size : 0};
}

bool plan_is_unverifiable(const struct wanted_module *module)
{
    const struct identity *identity = &module->info.identity;
    return identity->tag == IDENTITY_UNVERIFIED ||
           (identity->tag == IDENTITY_KERNEL && !identity->size);
}

char *plan_kmod_name(const char *path)
{
    const char *base = text_base_name(path);
    base += *base == '[';
    char *name = must_strndup(base, strcspn(base, ".]"));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}
