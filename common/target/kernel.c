#include "common/target/kernel.h"

#include <dirent.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/text.h"
#include "common/target/elf_image.h"
#include "common/target/host.h"
#include "common/target/kallsyms.h"

#define NOTES_MAX (1u << 20)
#define MODULE_LIST_MAX (16u << 20)
/* The kernel formats every line that is asked for, so ask for few. */
#define KALLSYMS_READ_SIZE 4096

static struct bytes read_build_id(const char *path, struct buffer *notes)
{
    if (error_discard(input_read_file(path, NOTES_MAX, notes)))
        return (struct bytes){0};
    return elf_notes_build_id(buffer_bytes(notes), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 4);
}

/* False once no more are needed. */
static bool add_lines(struct kallsyms_start *start, struct bytes text)
{
    struct text_lines lines = text_lines_over(text);
    struct kallsyms_symbol symbol;
    for (struct bytes line; text_next_line(&lines, &line);)
        if (kallsyms_parse_line(line, &symbol) && !kallsyms_start_add(start, &symbol))
            return false;
    return true;
}

static struct kallsyms_start read_kallsyms_start(const char *root)
{
    struct kallsyms_start start = {0};
    AUTO_FREE char *path = must_format("%s/proc/kallsyms", root);
    AUTO_CLOSE int fd = -1;
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_open_regular(path, 0, &fd, NULL)))
        return start;
    for (;;) {
        size_t got = 0;
        uint8_t *room = buffer_reserve(&text, KALLSYMS_READ_SIZE);
        if (error_discard(input_read(fd, room, KALLSYMS_READ_SIZE, &got)) || !got)
            return start;
        text.size += got;
        const uint8_t *last = memrchr(text.data, '\n', text.size);
        size_t whole = last ? (size_t)(last - text.data) + 1 : 0;
        if (!add_lines(&start, (struct bytes){text.data, whole}))
            return start;
        text.size -= whole;
        memmove(text.data, text.data + whole, text.size);
    }
}

static struct module_info describe(const struct host_facts *host, enum module_kind kind,
                                   const char *path)
{
    return (struct module_info){.kind = kind,
                                .path = path,
                                .machine = host->machine,
                                .bits = host->bits,
                                .big_endian = host->big_endian};
}

struct module_info kernel_describe(const char *root)
{
    struct host_facts host = host_facts_read(root);
    struct kallsyms_start start = read_kallsyms_start(root);
    AUTO_FREE char *path = must_format("%s/sys/kernel/notes", root);
    AUTO_BUFFER struct buffer notes = {0};
    struct module_info kernel = describe(&host, MODULE_KERNEL, KERNEL_MODULE_PATH);
    kernel.identity = kallsyms_identity(&start, read_build_id(path, &notes), host.boot_id);
    return kernel;
}

static int compare_modules(const void *a, const void *b)
{
    const struct kernel_module *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

/* NAME SIZE USES USERS STATE ADDRESS */
static bool parse_module(struct bytes line, struct arena *arena, struct kernel_module *module)
{
    struct bytes name = text_take_word(&line), size = text_take_word(&line);
    for (int i = 0; i < 3; i++)
        text_take_word(&line);
    if (!text_parse_decimal(size, &module->size) ||
        !text_parse_hex(text_take_word(&line), &module->start) || !module->start)
        return false;
    module->name = arena_copy(arena, name.data, name.size);
    return true;
}

void kernel_list_modules(const char *root, struct arena *arena, kernel_module_vector *modules)
{
    AUTO_FREE char *path = must_format("%s/proc/modules", root);
    AUTO_BUFFER struct buffer text = {0};
    modules->count = 0;
    if (error_discard(input_read_file(path, MODULE_LIST_MAX, &text)))
        return;
    struct text_lines lines = text_lines_over(buffer_bytes(&text));
    struct kernel_module module;
    for (struct bytes line; text_next_line(&lines, &line);)
        if (parse_module(line, arena, &module))
            vector_push(modules, module);
    vector_sort(modules, compare_modules);
    /* Since Linux 6.4 the size includes data that lies elsewhere. */
    for (size_t i = 0; i + 1 < modules->count; i++) {
        struct kernel_module *before = &modules->items[i];
        before->size = MIN_OF(before->size, before[1].start - before->start);
    }
}

static int compare_sections(const void *a, const void *b)
{
    const struct module_segment *left = a, *right = b;
    int order = COMPARE(left->address, right->address);
    return order ? order : strcmp(left->name, right->name);
}

static void read_sections(const char *directory, struct arena *arena, struct module_info *module)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    AUTO_VECTOR VECTOR(struct module_segment) sections = {0};
    for (struct dirent *entry;
         sections.count < MODULE_SEGMENTS_MAX && (entry = readdir(listing));) {
        AUTO_FREE char *path = must_format("%s/%s", directory, entry->d_name);
        AUTO_FREE char *line = input_first_line(path);
        uint64_t address;
        if (line && text_parse_hex(text_bytes(line), &address) && address)
            vector_push(&sections, (struct module_segment){
                                       .offset = address,
                                       .address = address,
                                       .name = arena_string(arena, entry->d_name),
                                   });
    }
    closedir(listing);
    vector_sort(&sections, compare_sections);
    if (sections.count)
        module->segments =
            arena_copy(arena, sections.items, sections.count * sizeof *sections.items);
    module->segment_count = sections.count;
}

struct identity kernel_module_identity(const char *name, struct bytes build_id, uint64_t start)
{
    struct identity identity = {.tag = IDENTITY_KERNEL};
    if (build_id.size)
        identity = identity_make(IDENTITY_KERNEL, build_id.data, build_id.size);
    identity.load_address = start;
    identity.symbols_digest = hash_bytes(name, strlen(name), 0);
    return identity;
}

struct module_info kernel_describe_module(const char *root, const struct kernel_module *module,
                                          struct arena *arena)
{
    struct host_facts host = host_facts_read(root);
    struct module_info info =
        describe(&host, MODULE_KMOD, arena_format(arena, "%s.ko", module->name));
    AUTO_FREE char *note =
        must_format("%s/sys/module/%s/notes/.note.gnu.build-id", root, module->name);
    AUTO_FREE char *sections = must_format("%s/sys/module/%s/sections", root, module->name);
    AUTO_BUFFER struct buffer notes = {0};
    info.identity =
        kernel_module_identity(module->name, read_build_id(note, &notes), module->start);
    read_sections(sections, arena, &info);
    return info;
}
