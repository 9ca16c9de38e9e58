#include "tests/support/unit.h"

#include "common/base/cli.h"
#include "common/base/cursor.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/parallel.h"
#include "common/base/string_pool.h"
#include "common/base/text.h"
#include "tests/support/random.h"

#include <zstd.h>

/* A zstd frame's checksum is the low half of XXH64, from an implementation that is not ours. */
TEST(hash_is_xxh64)
{
    assert_int_equal(hash_bytes("", 0, 0), 0xef46db3751d8e999);
    uint8_t data[200], frame[300];
    struct random random = {1};
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    for (size_t size = 1; size <= sizeof data; size++) {
        data[size - 1] = (uint8_t)random_next(&random);
        size_t end = ZSTD_compress2(compressor, frame, sizeof frame, data, size);
        struct cursor checksum = cursor_over((struct bytes){frame + end - 4, 4});
        assert_int_equal((uint32_t)hash_bytes(data, size, 0), cursor_u32(&checksum));
    }
    ZSTD_freeCCtx(compressor);
    assert_int_equal(hash_crc32(0, "123456789", 9), 0xcbf43926);
}

TEST(map_agrees_with_an_array)
{
    AUTO_MAP struct map map = {0};
    uint32_t model[500];
    memset(model, 0xff, sizeof model);
    struct random random = {2};
    for (uint32_t step = 0; step < 100000; step++) {
        uint64_t key = random_below(&random, COUNT_OF(model));
        assert_int_equal(map_get(&map, key / 20, key % 20 << 40), model[key]);
        if (random_below(&random, 2)) {
            *map_at(&map, key / 20, key % 20 << 40) = model[key] = step;
        } else {
            map_remove(&map, key / 20, key % 20 << 40);
            model[key] = MAP_NONE;
        }
    }
}

TEST(pool_keeps_each_string_once)
{
    AUTO_STRING_POOL struct string_pool pool = {0};
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 1; i <= 5000; i++) {
            AUTO_FREE char *text = must_format("name%u", i);
            assert_int_equal(string_pool_add(&pool, text), i);
            assert_string_equal(string_pool_get(&pool, i), text);
        }
    }
    assert_int_equal(string_pool_add_sized(&pool, "name12345", 6), 12);
    assert_int_equal(string_pool_find(&pool, "name"), 0);
    assert_int_equal(string_pool_add(&pool, ""), 0);
}

TEST(cursor_remembers_its_first_failure)
{
    struct cursor in = cursor_over(text_bytes("\x01\x02\x03"));
    in.big_endian = true;
    assert_int_equal(cursor_u16(&in), 0x0102);
    assert_int_equal(cursor_u32(&in), 0);
    cursor_seek(&in, 0);
    assert_int_equal(cursor_u8(&in), 0);
    assert_string_equal(cursor_string(&in), "");
    assert_error(cursor_error(&in), "data ends early at byte 2");
}

TEST(numbers_survive_encoding)
{
    for (unsigned bits = 0; bits < 64; bits++) {
        AUTO_BUFFER struct buffer out = {0};
        buffer_put_uvar(&out, UINT64_MAX >> bits);
        buffer_put_uvar(&out, zigzag(0 - (UINT64_C(1) << bits)));
        struct cursor in = cursor_over(buffer_bytes(&out));
        assert_int_equal(cursor_uvar(&in), UINT64_MAX >> bits);
        assert_int_equal(unzigzag(cursor_uvar(&in)), 0 - (UINT64_C(1) << bits));
        assert_int_equal(cursor_left(&in), 0);
    }
    struct cursor in =
        cursor_over(text_bytes("\x7e\x80\x7f\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"));
    assert_int_equal(cursor_sleb(&in), -2);
    assert_int_equal(cursor_sleb(&in), -128);
    cursor_uvar(&in);
    assert_error(cursor_error(&in), "too large");
}

TEST(lines_read_as_people_save_them)
{
    struct text_lines lines =
        text_lines_over(text_bytes("\xef\xbb\xbf one\ttwo \r\n\r\n\nthree\rlast"));
    AUTO_BUFFER struct buffer seen = {0};
    for (struct bytes line; text_next_line(&lines, &line);) {
        struct bytes word = text_take_word(&line);
        buffer_printf(&seen, "%zu:%.*s|%.*s|%d ", lines.number, (int)word.size, word.data,
                      (int)line.size, line.data, lines.terminated);
    }
    assert_string_equal(buffer_text(&seen), "1:one|two|1 4:three||1 5:last||0 ");

    AUTO_BUFFER struct buffer wide = {0};
    buffer_append(&wide, "\xff\xfez\0\xe9\0\x3d\xd8\x00\xde", 10);
    text_to_utf8(&wide);
    assert_string_equal(buffer_text(&wide), "z\xc3\xa9\xf0\x9f\x98\x80");
}

TEST(numbers_parse_whole_or_not_at_all)
{
    uint64_t value;
    assert_true(text_parse_hex(text_bytes("0XfFfFffffffffffff"), &value) && value == UINT64_MAX);
    assert_false(text_parse_hex(text_bytes("10000000000000000"), &value));
    assert_false(text_parse_hex(text_bytes("0x"), &value));
    assert_false(text_parse_decimal(text_bytes("18446744073709551616"), &value));
    assert_false(text_parse_decimal(text_bytes("12a"), &value));
    assert_true(text_parse_size("1.5MiB", &value) && value == 3 << 19);
    assert_true(text_parse_size("64k", &value) && value == 65536);
    assert_false(text_parse_size("-1", &value) || text_parse_size("3x", &value));
}

TEST(each_byte_is_judged_at_any_place_in_a_name)
{
    for (unsigned byte = 1; byte < 256; byte++) {
        for (size_t at = 0; at < 17; at++) {
            char name[] = "~ a long name ~~~";
            AUTO_BUFFER struct buffer out = {0};
            name[at] = (char)byte;
            text_append_printable(&out, name);
            assert_int_equal(out.size, byte < ' ' || byte > '~' ? 20 : 17);
        }
    }
}

TEST(text_is_made_safe_to_show)
{
    AUTO_BUFFER struct buffer out = {0};
    text_append_printable(&out, "\xc3\xa9\033[1m\n\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xac");
    text_append_shell_word(&out, "it's");
    assert_string_equal(
        buffer_text(&out),
        "\xc3\xa9\\x1b[1m\\x0a\\xff\\xc2\\x9b\\xe2\\x80\\xae\\xe2\\x80\\xac'it'\\''s'");
}

static char *parse(const char *line)
{
    static const struct cli_option options[] = {
        {'u'}, {'k', NULL, "[KERNEL]"}, {'F', NULL, "HZ"}, {CLI_FIRST_LONG, "format", "NAME"}};
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector words = {0};
    text_split(line, ' ', &arena, &words);
    struct cli cli = cli_start(options, COUNT_OF(options), (int)words.count, (char **)words.items);
    struct buffer seen = {0};
    for (int id = CLI_WORD; id != CLI_END;) {
        const char *value;
        AUTO(error) struct error *error = cli_next(&cli, &id, &value);
        if (error) {
            buffer_append_text(&seen, error->message);
            break;
        }
        buffer_printf(&seen, "%c%s ",
                      id < 'A'              ? ".w-"[id]
                      : id < CLI_FIRST_LONG ? id
                                            : 'L',
                      value ? value : "");
    }
    return buffer_text(&seen);
}

TEST(command_lines_parse)
{
    static const char *const cases[][2] = {
        {"x -ukF99 file --format=a --format b -- -u", "u k F99 wfile La Lb - u . "},
        {"x -k -u -k vmlinux -F 5 -", "k u kvmlinux F5 w- . "},
        {"x --fromat a", "unknown option --fromat; did you mean --format?"},
        {"x -format a", "unknown option -format; did you mean --format?"},
        {"x --zebra", "unknown option --zebra"},
        {"x -uF", "u -F needs HZ"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *seen = parse(cases[i][0]);
        assert_string_equal(seen, cases[i][1]);
    }
}

static void count_job(void *context, size_t index, unsigned worker)
{
    ((unsigned *)context)[index] += worker < 3;
}

TEST(each_parallel_job_runs_once)
{
    unsigned runs[1000] = {0};
    parallel_for(COUNT_OF(runs), 3, count_job, runs);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_int_equal(runs[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hash_is_xxh64),
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(pool_keeps_each_string_once),
        cmocka_unit_test(cursor_remembers_its_first_failure),
        cmocka_unit_test(numbers_survive_encoding),
        cmocka_unit_test(lines_read_as_people_save_them),
        cmocka_unit_test(numbers_parse_whole_or_not_at_all),
        cmocka_unit_test(each_byte_is_judged_at_any_place_in_a_name),
        cmocka_unit_test(text_is_made_safe_to_show),
        cmocka_unit_test(command_lines_parse),
        cmocka_unit_test(each_parallel_job_runs_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
