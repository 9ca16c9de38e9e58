/* What --source copies into a snapshot, what it flags, and what it leaves out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/text.h"
#include "gensyms/dwarf/dwarf.h"
#include "gensyms/dwarf/md5.h"

#define SECOND UINT64_C(1000000)
#define OTHER_USER 4321

struct scene {
    char *directory;
    string_vector files;
    struct syms_builder builder;
};

static int make_scene(void **state)
{
    struct scene *scene = *state = must_calloc(1, sizeof *scene);
    scene->directory =
        must_format("%s/sources-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return !mkdtemp(scene->directory);
}

static int free_scene(void **state)
{
    struct scene *scene = *state;
    vector_each (file, &scene->files)
        unlink(*file);
    int status = rmdir(scene->directory);
    vector_free(&scene->files);
    syms_builder_free(&scene->builder);
    free(scene->directory);
    free(scene);
    return status;
}

/* With no text, only the path is made. */
static const char *make_file(struct scene *scene, const char *name, const char *text, size_t size)
{
    const char *path = arena_format(&scene->builder.arena, "%s/%s", scene->directory, name);
    vector_push(&scene->files, path);
    if (text) {
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        assert_int_equal(fwrite(text, 1, size, file), size);
        assert_int_equal(fclose(file), 0);
        assert_int_equal(chmod(path, 0644), 0);
    }
    return path;
}

static void name_in_a_line(struct scene *scene, const char *path, const char *compiled_text)
{
    struct syms_checksum_row checksum = {string_pool_add(&scene->builder.strings, path)};
    vector_push(&scene->builder.lines, (struct syms_line_row){.size = 1, .path = checksum.path});
    if (compiled_text) {
        debug_md5(text_bytes(compiled_text), checksum.md5);
        vector_push(&scene->builder.checksums, checksum);
    }
}

static void check(struct scene *scene, const struct debug_finder *finder, const char *expected)
{
    AUTO_BUFFER struct buffer out = {0};
    debug_info_add_sources(finder ? finder : &(struct debug_finder){0}, &scene->builder);
    vector_each (row, &scene->builder.texts)
        buffer_printf(&out, "%.*s%s;", (int)row->text.size, (const char *)row->text.data,
                      row->changed ? " changed" : "");
    assert_string_equal(buffer_text(&out), expected);
}

static void a_checksum_decides_whether_a_file_changed(void **state)
{
    struct scene *scene = *state;
    scene->builder.header.built = SECOND;
    name_in_a_line(scene, make_file(scene, "a.c", "same", 4), "same");
    name_in_a_line(scene, make_file(scene, "b.c", "edit", 4), "original");
    check(scene, NULL, "same;edit changed;");
}

static void without_a_checksum_the_time_decides(void **state)
{
    struct scene *scene = *state;
    name_in_a_line(scene, make_file(scene, "a.c", "a", 1), NULL);
    scene->builder.header.built = (time(NULL) + 60) * SECOND;
    check(scene, NULL, "a;");
    scene->builder.texts.count = 0;
    scene->builder.header.built -= 3600 * SECOND;
    check(scene, NULL, "a changed;");
}

static void list_all_files(void *context, const struct debug_companion *wanted, struct arena *arena,
                           string_vector *paths)
{
    (void)wanted, (void)arena;
    struct scene *scene = context;
    vector_each (file, &scene->files)
        vector_push(paths, *file);
}

static void the_candidate_that_matches_is_preferred(void **state)
{
    struct scene *scene = *state;
    make_file(scene, "edited.c", "edited", 6);
    make_file(scene, "original.c", "original", 8);
    name_in_a_line(scene, "/elsewhere/a.c", "original");
    check(scene, &(struct debug_finder){list_all_files, scene}, "original;");
}

static void only_regular_text_files_are_copied(void **state)
{
    struct scene *scene = *state;
    const char *fifo = make_file(scene, "fifo.c", NULL, 0);
    const char *huge = make_file(scene, "huge.c", "x", 1);
    assert_int_equal(mkfifo(fifo, 0644), 0);
    assert_int_equal(truncate(huge, SYMS_TEXT_MAX + 1), 0);
    const char *refused[] = {fifo,
                             huge,
                             "/dev/null",
                             "/proc/self/status",
                             scene->directory,
                             make_file(scene, "binary.c", "a\0b", 3)};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        name_in_a_line(scene, refused[i], NULL);
    name_in_a_line(scene, make_file(scene, "missing.c", NULL, 0), NULL);
    string_pool_add(&scene->builder.strings, make_file(scene, "not-a-path-of-any-line", "x", 1));
    check(scene, NULL, "");
    assert_int_equal(scene->builder.warnings.count, 1);
    assert_true(text_starts_with(scene->builder.warnings.items[0], "--source left out 6 files"));
}

static void root_copies_no_private_file_on_another_users_word(void **state)
{
    struct scene *scene = *state;
    const char *module = scene->builder.header.lines_from = make_file(scene, "module", "x", 1);
    const char *secret = make_file(scene, "secret", "root's", 6);
    const char *own = make_file(scene, "own.c", "own", 3);
    if (geteuid() || chown(module, OTHER_USER, -1) || chown(own, OTHER_USER, -1)) {
        print_message("needs root\n");
        skip();
    }
    assert_int_equal(chmod(secret, 0600) | chmod(own, 0600), 0);
    name_in_a_line(scene, secret, NULL);
    name_in_a_line(scene, own, NULL);
    name_in_a_line(scene, make_file(scene, "public.h", "public", 6), NULL);
    check(scene, NULL, "own;public;");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_scene, free_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_checksum_decides_whether_a_file_changed),
        TEST(without_a_checksum_the_time_decides),
        TEST(the_candidate_that_matches_is_preferred),
        TEST(only_regular_text_files_are_copied),
        TEST(root_copies_no_private_file_on_another_users_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
