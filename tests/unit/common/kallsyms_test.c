#include "tests/support/expect.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/target/kallsyms.h"

static struct identity identity_of(const char *text, const char *boot_id, size_t *lines_read)
{
    struct kallsyms_start start = {0};
    struct kallsyms_symbol symbol;
    struct text_lines lines = text_lines_over(text_bytes(text));
    for (struct bytes line; text_next_line(&lines, &line);) {
        assert_true(kallsyms_parse_line(line, &symbol));
        if (!kallsyms_start_add(&start, &symbol))
            break;
    }
    *lines_read = lines.number;
    return kallsyms_identity(&start, (struct bytes){0}, boot_id);
}

static void lines_give_their_module(void **state)
{
    (void)state;
    struct kallsyms_symbol symbol;
    assert_true(kallsyms_parse_line(text_bytes("FFFFFFFFC0001000 t zram_read\t[zram]"), &symbol));
    assert_int_equal(symbol.address, 0xffffffffc0001000);
    assert_int_equal(symbol.type, 't');
    assert_true(kallsyms_is_named(&symbol, "zram_read"));
    assert_int_equal(symbol.module.size, 4);
    assert_memory_equal(symbol.module.data, "zram", 4);
    const char *bad[] = {"1000 T", "xyz T name", "1000 TT name", "1000 T name [", "1000 T a b"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(kallsyms_parse_line(text_bytes(bad[i]), &symbol));
}

static void the_identity_needs_only_the_first_text_symbols(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer text = {0};
    buffer_append_text(&text, "0 A percpu\n1010 T _stext\n1000 T _text\n");
    uint64_t digest = hash_bytes("_stext", 6, 0x1010) + hash_bytes("_text", 5, 0x1000);
    for (unsigned i = 0; i < 1000; i++) {
        buffer_printf(&text, "%x t f\n", 0x2000 + i);
        digest += i < 254 ? hash_bytes("f", 1, 0x2000 + i) : 0;
    }
    size_t lines;
    struct identity identity = identity_of(buffer_text(&text), "boot", &lines);
    assert_int_equal(lines, 257);
    assert_int_equal(identity.tag, IDENTITY_KERNEL);
    assert_int_equal(identity.load_address, 0x1000);
    assert_int_equal(identity.symbols_count, 256);
    assert_int_equal(identity.symbols_digest, digest);
    assert_int_equal(identity_of("1010 T _stext\n", NULL, &lines).load_address, 0x1010);
}

static void hidden_addresses_leave_the_boot_id(void **state)
{
    (void)state;
    const char *forms[] = {"00000000 T _text\n00000000 t f\n", "  (null) T _text\n  (null) t f\n"};
    for (size_t i = 0, lines; i < COUNT_OF(forms); i++) {
        struct identity identity = identity_of(forms[i], "boot", &lines);
        assert_int_equal(identity.load_address, 0);
        assert_int_equal(identity.symbols_count, 0);
        assert_int_equal(identity.symbols_digest, hash_bytes("boot", 4, 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_give_their_module),
        cmocka_unit_test(the_identity_needs_only_the_first_text_symbols),
        cmocka_unit_test(hidden_addresses_leave_the_boot_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
