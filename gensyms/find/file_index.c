#include "gensyms/find/file_index.h"

#include <elf.h>
#include <sys/vfs.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/elf_image.h"
#include "gensyms/read/decompress.h"

#define PROC_MAGIC 0x9fa0
#define SYSFS_MAGIC 0x62656572

void file_index_free(struct file_index *index)
{
    vector_free(&index->files);
    map_free(&index->by_build);
    map_free(&index->by_name);
    arena_free(&index->arena);
}

/* Reading their files can block, or act on a device. */
static bool is_kernel_folder(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 &&
           (status.f_type == PROC_MAGIC || status.f_type == SYSFS_MAGIC);
}

static void walk(struct file_index *index, const char *top)
{
    AUTO_VECTOR string_vector folders = {0}, entries = {0};
    vector_push(&folders, top);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        if (is_kernel_folder(folder))
            continue;
        entries.count = 0;
        AUTO(error) struct error *error = input_list_directory(folder, "", &index->arena, &entries);
        if (error)
            report_warning("-S: %s", error->message);
        vector_each (entry, &entries) {
            struct stat status;
            if (lstat(*entry, &status) != 0)
                continue;
            if (S_ISDIR(status.st_mode) && strcmp(text_base_name(*entry), ".git") != 0)
                vector_push(&folders, *entry);
            else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
                vector_push(&index->files, (struct indexed_file){*entry});
        }
    }
}

static uint64_t build_key(struct bytes id)
{
    return hash_bytes(id.data, MIN_OF(id.size, IDENTITY_BYTES_MAX), 0) | 1;
}

static uint64_t name_key(const char *name)
{
    AUTO_FREE char *plain = must_strndup(name, decompress_plain_length(name));
    for (char *dash = plain; (dash = strchr(dash, '-'));)
        *dash = '_';
    return hash_bytes(plain, strlen(plain), 0);
}

/* Only addresses count, which a debug file shares with its program. */
static uint64_t layout_key(const struct module_info *module)
{
    uint64_t key = module->machine;
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].flags & PF_X)
            key = hash_bytes(&module->segments[i].address, sizeof(uint64_t), key);
    return key;
}

struct survey {
    struct file_index *index;
    struct progress progress;
};

static void survey_file(void *context, size_t number, unsigned worker)
{
    (void)worker;
    struct survey *survey = context;
    struct indexed_file *file = &survey->index->files.items[number];
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int fd = -1;
    struct elf_image image;
    progress_step(&survey->progress);
    if (error_discard(input_open_regular(file->path, 0, &fd, NULL)) ||
        error_discard(elf_image_read(elf_source_file(fd, 0), ELF_HEADERS_ONLY, &arena, &image)))
        return;
    const struct identity *identity = &image.module.identity;
    if (identity->size)
        file->build_key = build_key((struct bytes){identity->bytes, identity->size});
    file->needs_content = !identity->size && (image.type == ET_EXEC || image.type == ET_DYN);
    file->layout_key = layout_key(&image.module);
}

static void link_file(struct map *map, uint64_t key, uint32_t number, uint32_t *next)
{
    uint32_t *first = map_at(map, key, 0);
    *next = *first;
    *first = number;
}

void file_index_build(struct file_index *index, const string_vector *folders)
{
    vector_each (folder, folders) {
        struct stat status;
        if (stat(*folder, &status) == 0 && S_ISREG(status.st_mode))
            vector_push(&index->files, (struct indexed_file){arena_string(&index->arena, *folder)});
        else
            walk(index, *folder);
    }
    struct survey survey = {index};
    progress_start(&survey.progress, "searching files", index->files.count);
    parallel_for(index->files.count, parallel_workers(), survey_file, &survey);
    progress_finish(&survey.progress);

    for (uint32_t number = index->files.count; number-- > 0;) {
        struct indexed_file *file = &index->files.items[number];
        link_file(&index->by_name, name_key(text_base_name(file->path)), number,
                  &file->next_by_name);
        if (file->build_key)
            link_file(&index->by_build, file->build_key, number, &file->next_by_build);
    }
}

void file_index_by_build_id(const struct file_index *index, struct bytes id, string_vector *paths)
{
    for (uint32_t number = map_get(&index->by_build, build_key(id), 0); number != MAP_NONE;
         number = index->files.items[number].next_by_build)
        vector_push(paths, index->files.items[number].path);
}

void file_index_by_name(const struct file_index *index, const char *name, string_vector *paths)
{
    for (uint32_t number = map_get(&index->by_name, name_key(name), 0); number != MAP_NONE;
         number = index->files.items[number].next_by_name)
        vector_push(paths, index->files.items[number].path);
}

void file_index_by_layout(const struct file_index *index, const struct module_info *module,
                          string_vector *paths)
{
    uint64_t key = layout_key(module);
    vector_each (file, &index->files)
        if (file->needs_content && (file->layout_key == key || !module->segment_count))
            vector_push(paths, file->path);
}
