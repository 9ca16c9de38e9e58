#include "tests/support/unit.h"

#include "common/base/text.h"
#include "formats/syms/builder.h"
#include "formats/syms/reader.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"

static const struct syms_interval always = {0, 0};

static struct syms_builder builder_for(enum syms_source source)
{
    return (struct syms_builder){
        .header = {.module = {identity_make(IDENTITY_BUILD_ID, "id", 2), .path = "app"},
                   .source = source}};
}

static void add_function(struct syms_builder *builder, uint64_t start, uint32_t size,
                         const char *name, struct syms_interval when)
{
    vector_push(&builder->functions,
                (struct syms_function_row){start, size, string_pool_add(&builder->strings, name),
                                           .when = when});
}

static void encode_file(struct syms_builder *builder, struct buffer *out)
{
    syms_encode_start(out);
    syms_encode_layer(builder, out);
    syms_encode_end(out);
}

struct opened {
    struct syms_set *set;
    struct syms_stack stack;
};

static void opened_free(struct opened *opened)
{
    syms_stack_free(&opened->stack);
    syms_set_free(opened->set);
}
#define AUTO_OPENED CLEANUP(opened_free)

static struct error *open_bytes(struct bytes bytes, const struct identity *identity,
                                struct opened *opened)
{
    AUTO_MEMORY_FILE struct memory_file file = memory_file_of(bytes);
    opened->set = syms_set_new();
    TRY(syms_set_add(opened->set, file.fd, "run.syms"));
    syms_stack_open(opened->set, identity, &opened->stack);
    return NULL;
}

static struct opened open_builder(struct syms_builder *builder, const struct identity *identity)
{
    AUTO_BUFFER struct buffer file = {0};
    struct opened opened = {0};
    encode_file(builder, &file);
    assert_ok(open_bytes(buffer_bytes(&file),
                         identity ? identity : &builder->header.module.identity, &opened));
    return opened;
}

static const char *name_at(const struct opened *opened, uint64_t address, uint64_t time)
{
    struct syms_function function;
    if (!syms_find_function(&opened->stack, address, time, &function))
        return "(none)";
    return function.name ? function.name : "(unnamed)";
}

static uint32_t draw_name(struct syms_builder *builder, struct random *random)
{
    AUTO_FREE char *name = must_format("name_%u", (unsigned)random_below(random, 30000));
    return string_pool_add(&builder->strings, name);
}

static void assert_lines_equal(const struct syms_builder *builder, const struct syms_line_row *row,
                               const struct syms_lines *lines)
{
    uint32_t path = row->path, line = row->line, scope = row->scope;
    uint32_t discriminator = row->discriminator;
    vector_each (frame, &lines->frames) {
        assert_int_not_equal(scope, 0);
        const struct syms_scope_row *expected = &builder->scopes.items[scope - 1];
        assert_string_equal(frame->name, string_pool_get(&builder->strings, expected->name));
        assert_string_equal(frame->path, string_pool_get(&builder->strings, path));
        assert_int_equal(frame->line, line);
        assert_int_equal(frame->discriminator, discriminator);
        assert_int_equal(frame->decl_line, expected->line);
        if (!expected->parent)
            assert_string_equal(lines->producer,
                                string_pool_get(&builder->strings, expected->producer));
        discriminator = expected->call_discriminator;
        path = expected->call_path, line = expected->call_line, scope = expected->parent;
    }
    assert_int_equal(scope, 0);
}

static void draw_layer(struct syms_builder *builder, struct random *random, uint32_t rows)
{
    uint64_t start = UINT64_MAX;
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t size = 8 + (uint32_t)random_below(random, 8);
        uint64_t code[2] = {random_next(random), random_next(random)};
        start -= size + 1 + random_skewed(random, UINT32_MAX);
        vector_push(&builder->functions,
                    (struct syms_function_row){start, size, draw_name(builder, random),
                                               .flags = i % 4, .owner = i % 2 ? start - i : 0});
        vector_push(&builder->scopes, (struct syms_scope_row){(uint32_t)random_below(random, i + 1),
                                                              draw_name(builder, random), 0,
                                                              draw_name(builder, random), i, i / 2,
                                                              i % 7, draw_name(builder, random)});
        vector_push(&builder->lines, (struct syms_line_row){start, size, draw_name(builder, random),
                                                            (uint32_t)random_next(random), i + 1,
                                                            .discriminator = i % 5});
        syms_builder_add_code(builder, start, (struct bytes){(const uint8_t *)code, size}, 0,
                              always);
    }
}

TEST(writing_then_reading_is_the_identity)
{
    for (uint32_t rows = 1; rows < 30000; rows *= 3) {
        AUTO_SYMS_BUILDER struct syms_builder builder = builder_for(SYMS_SOURCE_SYMTAB);
        draw_layer(&builder, &(struct random){rows}, rows);
        AUTO_OPENED struct opened opened = open_builder(&builder, NULL);
        AUTO_VECTOR struct syms_lines lines = {0};
        for (size_t i = 0; i < rows; i++) {
            const struct syms_function_row *row = &builder.functions.items[i];
            struct syms_function function;
            struct syms_code code;
            assert_true(
                syms_find_function(&opened.stack, row->start + row->size - 1, 0, &function));
            assert_string_equal(function.name, string_pool_get(&builder.strings, row->name));
            assert_true(function.start == row->start && function.owner == row->owner &&
                        function.flags == row->flags);
            assert_string_equal(name_at(&opened, row->start + row->size, 0), "(none)");
            assert_true(syms_find_lines(&opened.stack, row->start, 0, &lines));
            assert_lines_equal(&builder, &builder.lines.items[i], &lines);
            assert_true(syms_find_code(&opened.stack, row->start, 0, &code));
            assert_memory_equal(code.bytes.data, builder.code_bytes.data + builder.code.items[i].at,
                                row->size);
        }
        assert_int_equal(syms_set_warnings(opened.set)->count, 0);
    }
}

TEST(layers_answer_the_same_in_any_order)
{
    enum {
        LAYERS = 6,
        SPACE = 64
    };
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct random random = {seed};
        struct buffer files[LAYERS] = {0};
        struct identity identity;
        for (size_t i = 0; i < LAYERS; i++) {
            AUTO_SYMS_BUILDER struct syms_builder builder =
                builder_for((enum syms_source)(3 + random_below(&random, 2)));
            builder.header.created = random_below(&random, 2);
            identity = builder.header.module.identity;
            for (uint64_t start = random_below(&random, 8); start < SPACE;
                 start += 8 + random_below(&random, 8))
                vector_push(
                    &builder.functions,
                    (struct syms_function_row){
                        start, 8, random_below(&random, 3) ? draw_name(&builder, &random) : 0});
            encode_file(&builder, &files[i]);
        }
        AUTO_BUFFER struct buffer first_answers = {0};
        for (int order = 0; order < 10; order++) {
            AUTO_BUFFER struct buffer joined = {0};
            AUTO_BUFFER struct buffer answers = {0};
            AUTO_OPENED struct opened opened = {0};
            for (size_t left = LAYERS; left; left--) {
                size_t pick = random_below(&random, left);
                struct buffer picked = files[pick];
                buffer_append(&joined, picked.data, picked.size);
                files[pick] = files[left - 1];
                files[left - 1] = picked;
            }
            assert_ok(open_bytes(buffer_bytes(&joined), &identity, &opened));
            for (uint64_t address = 0; address < SPACE; address++)
                buffer_append_text(order ? &answers : &first_answers, name_at(&opened, address, 0));
            assert_string_equal(buffer_text(order ? &answers : &first_answers),
                                buffer_text(&first_answers));
        }
        for (size_t i = 0; i < LAYERS; i++)
            buffer_free(&files[i]);
    }
}

TEST(a_better_source_wins_but_any_name_beats_none)
{
    AUTO_SYMS_BUILDER struct syms_builder given = builder_for(SYMS_SOURCE_GIVEN);
    AUTO_SYMS_BUILDER struct syms_builder found = builder_for(SYMS_SOURCE_FOUND_MAP);
    add_function(&given, 0, 10, "given", always);
    add_function(&given, 10, 20, NULL, always);
    add_function(&found, 0, 20, "found", always);
    found.header.created = 99;
    AUTO_BUFFER struct buffer file = {0};
    encode_file(&given, &file);
    encode_file(&found, &file);
    AUTO_OPENED struct opened opened = {0};
    assert_ok(open_bytes(buffer_bytes(&file), &given.header.module.identity, &opened));
    assert_string_equal(name_at(&opened, 5, 0), "given");
    assert_string_equal(name_at(&opened, 15, 0), "found");
    assert_string_equal(name_at(&opened, 25, 0), "(unnamed)");
}

TEST(generated_code_is_named_for_its_moment)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = builder_for(SYMS_SOURCE_FOUND_JITDUMP);
    for (uint64_t i = 1; i <= 10000; i++)
        add_function(&builder, 100 - i % 3, 50, arena_format(&builder.arena, "v%u", (unsigned)i),
                     (struct syms_interval){i * 10, i * 10 + 8});
    AUTO_OPENED struct opened opened = open_builder(&builder, NULL);
    for (uint64_t i = 1; i <= 10000; i += 37) {
        assert_string_equal(name_at(&opened, 120, i * 10),
                            arena_format(&builder.arena, "v%u", (unsigned)i));
        assert_string_equal(name_at(&opened, 120, i * 10 + 8), "(none)");
        assert_int_equal(syms_next_change(&opened.stack, 120, i * 10), i * 10 + 8);
        assert_int_equal(syms_next_change(&opened.stack, 120, i * 10 - 1), i * 10);
    }
    assert_string_equal(name_at(&opened, 120, SYMS_LATEST), "v10000");
    assert_int_equal(syms_next_change(&opened.stack, 120, 100008), UINT64_MAX);
}

TEST(only_a_vmlinux_names_another_boot)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = builder_for(SYMS_SOURCE_KALLSYMS);
    builder.header.module.identity.tag = IDENTITY_KERNEL;
    builder.header.module.identity.load_address = 0x1000;
    add_function(&builder, 0x1100, 16, "schedule", always);
    struct identity other_boot = builder.header.module.identity;
    other_boot.load_address = 0x9000;
    AUTO_OPENED struct opened kallsyms = open_builder(&builder, &other_boot);
    assert_int_equal(kallsyms.stack.layers.count, 0);
    builder.header.flags = SYMS_LAYER_SLIDES;
    AUTO_OPENED struct opened vmlinux = open_builder(&builder, &other_boot);
    assert_string_equal(name_at(&vmlinux, 0x9100, 0), "schedule");
    assert_string_equal(name_at(&vmlinux, 0x1100, 0), "(none)");
}

TEST(renamed_functions_change_the_identity)
{
    struct identity built = identity_make(IDENTITY_BUILD_ID, "id", 2), stripped = built;
    built.symbols_digest = 1, built.symbols_count = 10;
    struct identity renamed = built;
    renamed.symbols_digest = 2;
    struct identity shortened = renamed;
    shortened.symbols_count = 4;
    assert_true(identity_matches(&built, &stripped) && identity_matches(&built, &shortened));
    assert_false(identity_matches(&built, &renamed));
    built.tag = shortened.tag = IDENTITY_CONTENT;
    assert_false(identity_matches(&built, &shortened));
    assert_false(identity_matches(&(struct identity){0}, &(struct identity){0}));
}

TEST(not_captured_differs_from_none)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = builder_for(SYMS_SOURCE_SYMTAB);
    vector_push(&builder.covers, (struct syms_cover_row){10, 30, SYMS_DETAIL_LINES});
    vector_push(&builder.covers, (struct syms_cover_row){20, 30, SYMS_DETAIL_CODE});
    vector_push(&builder.covers, (struct syms_cover_row){12, 2, SYMS_DETAIL_LINES});
    syms_builder_add_code(&builder, 20, text_bytes("ab"), 0, always);
    syms_builder_add_code(&builder, 22, text_bytes("cd"), 0, always);
    syms_builder_add_text(&builder, string_pool_add(&builder.strings, "a.c"), text_bytes("int a;"),
                          true);
    AUTO_OPENED struct opened opened = open_builder(&builder, NULL);
    for (uint64_t address = 0; address < 60; address++) {
        assert_int_equal(syms_covers(&opened.stack, address, SYMS_DETAIL_LINES),
                         address >= 10 && address < 40);
        assert_int_equal(syms_covers(&opened.stack, address, SYMS_DETAIL_CODE),
                         address >= 20 && address < 50);
    }
    AUTO_BUFFER struct buffer code = {0};
    assert_int_equal(syms_read_code(&opened.stack, 21, 10, 0, &code), 3);
    assert_string_equal(buffer_text(&code), "bcd");

    AUTO_BUFFER struct buffer copy = {0};
    AUTO_OPENED struct opened shared = {0};
    syms_encode_start(&copy);
    assert_ok(syms_layer_copy_without_code(syms_set_layer(opened.set, 0), &copy));
    syms_encode_end(&copy);
    assert_ok(open_bytes(buffer_bytes(&copy), &builder.header.module.identity, &shared));
    assert_false(syms_covers(&shared.stack, 20, SYMS_DETAIL_CODE) ||
                 syms_read_code(&shared.stack, 21, 10, 0, &code));
    struct bytes text = {0};
    bool changed = false;
    assert_true(syms_find_text(&shared.stack, "a.c", &text, &changed) && changed && text.size == 6);
}

TEST(a_block_is_read_only_when_needed)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = builder_for(SYMS_SOURCE_SYMTAB);
    add_function(&builder, 0, 16, "main", always);
    syms_builder_add_code(&builder, 0, text_bytes("the code bytes"), 0, always);
    AUTO_BUFFER struct buffer file = {0};
    encode_file(&builder, &file);
    *(uint8_t *)must_exist(memmem(file.data, file.size, "code bytes", 10)) ^= 1;
    AUTO_OPENED struct opened opened = {0};
    assert_ok(open_bytes(buffer_bytes(&file), &builder.header.module.identity, &opened));
    assert_string_equal(name_at(&opened, 0, 0), "main");
    assert_int_equal(syms_set_warnings(opened.set)->count, 0);
    assert_false(syms_find_code(&opened.stack, 0, 0, &(struct syms_code){0}));
    assert_contains(syms_set_warnings(opened.set)->items[0], "run.syms: damaged chunk at offset ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_then_reading_is_the_identity),
        cmocka_unit_test(layers_answer_the_same_in_any_order),
        cmocka_unit_test(a_better_source_wins_but_any_name_beats_none),
        cmocka_unit_test(generated_code_is_named_for_its_moment),
        cmocka_unit_test(only_a_vmlinux_names_another_boot),
        cmocka_unit_test(renamed_functions_change_the_identity),
        cmocka_unit_test(not_captured_differs_from_none),
        cmocka_unit_test(a_block_is_read_only_when_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
