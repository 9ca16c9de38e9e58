/* The small pieces under the DWARF reader: sets of ranges, paths and checksums. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "gensyms/dwarf/functions.h"
#include "gensyms/dwarf/md5.h"
#include "gensyms/dwarf/path.h"

static void flattening_agrees_with_painting_each_address(void **state)
{
    (void)state;
    enum {
        ADDRESSES = 64
    };
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        AUTO_VECTOR span_vector spans = {0};
        uint32_t painted[ADDRESSES] = {0}, flattened[ADDRESSES] = {0};
        for (int left = rand_r(&seed) % 20; left; left--) {
            uint32_t start = rand_r(&seed) % ADDRESSES, end = rand_r(&seed) % (ADDRESSES + 1);
            uint32_t rank = 1 + rand_r(&seed) % 8;
            spans_add(&spans, start, end, rank);
            for (uint32_t at = start; at < end; at++)
                painted[at] = MAX_OF(painted[at], rank);
        }
        spans_flatten(&spans);
        uint64_t done = 0;
        vector_each (span, &spans) {
            assert_true(done <= span->start && span->start < span->end);
            for (done = span->start; done < span->end; done++)
                flattened[done] = span->rank;
        }
        assert_memory_equal(flattened, painted, sizeof painted);
        for (uint32_t at = 0; at < ADDRESSES; at++)
            assert_int_equal(spans_overlap(&spans, at, at + 1), painted[at] != 0);
    }
}

static void a_touched_function_brings_all_its_parts(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    vector_push(&builder.functions, (struct syms_function_row){0x5000, 0x10});
    vector_push(&builder.functions, (struct syms_function_row){0x3000, 0x10});
    vector_push(&builder.functions, (struct syms_function_row){0x2000, 0x8, .owner = 0x5000});
    struct debug_functions functions;
    debug_functions_index(&builder, 0x1000, &functions);
    for (uint64_t address = 0x2004; address < 0x6000; address += 0x3000) {
        AUTO_VECTOR span_vector touched = {0};
        debug_functions_touched(&functions, &address, 1, &touched);
        assert_int_equal(touched.count, 2);
        assert_int_equal(touched.items[0].start, 0x1000);
        assert_int_equal(touched.items[0].end, 0x1008);
        assert_int_equal(touched.items[1].start, 0x4000);
        assert_int_equal(touched.items[1].end, 0x4010);
    }
    vector_free(&functions.spans);
}

static void paths_are_joined_and_normalised(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"/build/x", "../src/./a.c", "/build/src/a.c"},
        {"/build", "/usr//include/a.h", "/usr/include/a.h"},
        {"/", "../../a.c", "/a.c"},
        {"./malloc", "../../include/a.h", "../include/a.h"},
        {"..", "../a.c", "../../a.c"},
        {NULL, "a..b/..c", "a..b/..c"},
        {"/a/", NULL, "/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer path = {0};
        debug_path_join(&path, cases[i][0]);
        debug_path_join(&path, cases[i][1]);
        assert_string_equal(buffer_text(&path), cases[i][2]);
    }
}

/* The digests are md5sum's, of runs of "a" on either side of each change in the padding. */
static void md5_matches_md5sum(void **state)
{
    (void)state;
    static const struct {
        size_t size;
        const char *digest;
    } cases[] = {
        {0, "d41d8cd98f00b204e9800998ecf8427e"},    {55, "ef1772b6dff9a122358552954ad0df65"},
        {56, "3b0c8ac703f828b04c6c197006d17218"},   {64, "014842d480b571495a4a0363793f7367"},
        {1000, "cabe45dcc9ae5b66ba86600cca6b8ba8"},
    };
    uint8_t text[1000], digest[SYMS_MD5_SIZE];
    memset(text, 'a', sizeof text);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer hex = {0};
        debug_md5((struct bytes){text, cases[i].size}, digest);
        for (size_t at = 0; at < sizeof digest; at++)
            buffer_printf(&hex, "%02x", digest[at]);
        assert_string_equal(buffer_text(&hex), cases[i].digest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flattening_agrees_with_painting_each_address),
        cmocka_unit_test(a_touched_function_brings_all_its_parts),
        cmocka_unit_test(paths_are_joined_and_normalised),
        cmocka_unit_test(md5_matches_md5sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
