#include "tests/support/expect.h"

#include <elf.h>
#include <stdio.h>

#include "common/base/hash.h"
#include "common/target/elf_image.h"

/* A file with one load segment that starts at its header, then .symtab, .strtab and sections. */
struct shape {
    unsigned word;
    bool big_endian;
    size_t segment_size;
    bool stripped, build_id;
    size_t function_count;
};

struct writer {
    struct shape shape;
    struct buffer out;
};

static void put(struct writer *writer, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++)
        buffer_put_u8(&writer->out, value >> 8 * (writer->shape.big_endian ? width - 1 - i : i));
}

static void put_word(struct writer *writer, uint64_t value)
{
    put(writer, value, writer->shape.word);
}

static void put_header(struct writer *writer, uint64_t sections_at)
{
    bool wide = writer->shape.word == 8;
    buffer_append(&writer->out, ELFMAG, SELFMAG);
    put(writer, wide ? ELFCLASS64 : ELFCLASS32, 1);
    put(writer, writer->shape.big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
    put(writer, EV_CURRENT, 1);
    buffer_append(&writer->out, (uint8_t[9]){0}, 9);
    put(writer, ET_EXEC, 2);
    put(writer, 181, 2);
    put(writer, EV_CURRENT, 4);
    put_word(writer, 0x400100);
    put_word(writer, wide ? 64 : 52);
    put_word(writer, sections_at);
    put(writer, 0, 4);
    put(writer, wide ? 64 : 52, 2);
    put(writer, wide ? 56 : 32, 2);
    put(writer, 2, 2);
    put(writer, sections_at ? (wide ? 64 : 40) : 0, 2);
    put(writer, sections_at ? 3 : 0, 2);
    put(writer, sections_at ? 2 : 0, 2);
}

static void put_segment(struct writer *writer, uint32_t type, uint64_t offset, uint64_t size)
{
    put(writer, type, 4);
    if (writer->shape.word == 8)
        put(writer, PF_R | PF_X, 4);
    const uint64_t fields[] = {offset, 0x400000 + offset, 0, size, size + 8};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_word(writer, fields[i]);
    if (writer->shape.word == 4)
        put(writer, PF_R | PF_X, 4);
    put_word(writer, 4);
}

static void put_symbol(struct writer *writer, uint32_t name, uint64_t value, unsigned type,
                       unsigned section)
{
    put(writer, name, 4);
    if (writer->shape.word == 4) {
        put(writer, value, 4);
        put(writer, 0, 4);
    }
    put(writer, type, 1);
    put(writer, 0, 1);
    put(writer, section, 2);
    if (writer->shape.word == 8) {
        put(writer, value, 8);
        put(writer, 0, 8);
    }
}

static void put_section(struct writer *writer, uint32_t type, uint64_t offset, uint64_t size)
{
    put(writer, 0, 4);
    put(writer, type, 4);
    const uint64_t fields[] = {0, 0, offset, size};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_word(writer, fields[i]);
    put(writer, type == SHT_SYMTAB ? 2 : 0, 4);
    put(writer, 0, 4);
    put_word(writer, 1);
    put_word(writer, 0);
}

enum {
    NAME_SIZE = 8,
    NOTE_AT = 200
};

/* Function n is "f" and six digits, at 0x400000 + n. The names are stored last first. */
static struct buffer make_file(struct shape shape)
{
    struct writer writer = {shape};
    size_t count = shape.function_count, symbols_size = (count + 3) * (shape.word == 8 ? 24 : 16);
    size_t names_at = shape.segment_size + symbols_size, names_size = 1 + count * NAME_SIZE;
    put_header(&writer, shape.stripped ? 0 : names_at + names_size);
    put_segment(&writer, PT_LOAD, 0, shape.segment_size);
    put_segment(&writer, shape.build_id ? PT_NOTE : PT_NULL, NOTE_AT, 20);
    while (writer.out.size < NOTE_AT)
        put(&writer, 0, 1);
    put(&writer, 4, 4);
    put(&writer, 4, 4);
    put(&writer, NT_GNU_BUILD_ID, 4);
    buffer_append(&writer.out, "GNU\0\1\2\3\4", 8);
    while (writer.out.size < shape.segment_size)
        put(&writer, writer.out.size % 251, 1);
    if (shape.stripped)
        return writer.out;

    put_symbol(&writer, 0, 0, STT_FUNC, 1);
    put_symbol(&writer, 1, 0, STT_FUNC, SHN_UNDEF);
    put_symbol(&writer, 1, 0x400000, STT_OBJECT, 1);
    for (size_t i = 0; i < count; i++)
        put_symbol(&writer, 1 + (count - 1 - i) * NAME_SIZE, 0x400000 + i,
                   i % 2 ? STT_FUNC : STT_GNU_IFUNC, 1);
    put(&writer, 0, 1);
    for (size_t i = count; i-- > 0;)
        buffer_printf(&writer.out, "f%06zu%c", i, 0);
    put_section(&writer, SHT_NULL, 0, 0);
    put_section(&writer, SHT_SYMTAB, shape.segment_size, symbols_size);
    put_section(&writer, SHT_STRTAB, names_at, names_size);
    return writer.out;
}

static struct identity identity_of(struct elf_source source)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    assert_ok(elf_image_read(source, ELF_IDENTIFY, &arena, &image));
    return image.module.identity;
}

static void every_class_and_order_gives_the_documented_identity(void **state)
{
    (void)state;
    for (unsigned form = 0; form < 4; form++) {
        struct shape shape = {form & 1 ? 8 : 4, form & 2, 70000, .function_count = 20000};
        AUTO_BUFFER struct buffer whole = make_file(shape);
        shape.stripped = true;
        AUTO_BUFFER struct buffer bare = make_file(shape);

        AUTO_ARENA struct arena arena = {0};
        struct elf_image image;
        assert_ok(
            elf_image_read(elf_source_memory(buffer_bytes(&whole)), ELF_IDENTIFY, &arena, &image));
        assert_int_equal(image.module.machine, 181);
        assert_int_equal(image.module.bits, shape.word * 8);
        assert_int_equal(image.module.big_endian, shape.big_endian);
        assert_int_equal(image.size, whole.size);
        assert_int_equal(image.module.segment_count, 1);
        assert_int_equal(image.module.segments[0].address, 0x400000);
        assert_int_equal(image.module.segments[0].size, 70000);
        assert_int_equal(image.module.segments[0].flags, PF_R | PF_X);

        AUTO_BUFFER struct buffer hash = {0};
        buffer_put_le(&hash,
                      hash_bytes(bare.data + 65536, 70000 - 65536, hash_bytes(bare.data, 65536, 0)),
                      8);
        struct identity expected = identity_make(IDENTITY_CONTENT, hash.data, hash.size);
        struct identity stripped = identity_of(elf_source_memory(buffer_bytes(&bare)));
        assert_true(identity_equal(&stripped, &expected));
        for (; expected.symbols_count < shape.function_count; expected.symbols_count++) {
            AUTO_FREE char *name = must_format("f%06u", (unsigned)expected.symbols_count);
            expected.symbols_digest += hash_bytes(name, 7, 0x400000 + expected.symbols_count);
        }
        assert_true(identity_equal(&image.module.identity, &expected));
    }
}

static void a_build_id_is_found_without_sections(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer file = make_file((struct shape){4, true, 300, true, true});
    struct identity found = identity_of(elf_source_memory(buffer_bytes(&file)));
    struct identity expected = identity_make(IDENTITY_BUILD_ID, "\1\2\3\4", 4);
    assert_true(identity_equal(&found, &expected));
}

static void an_image_inside_an_archive_is_the_same_module(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer image =
        make_file((struct shape){8, false, 70000, .function_count = 20000});
    FILE *archive = tmpfile();
    assert_non_null(archive);
    assert_int_equal(fseek(archive, 8192, SEEK_SET), 0);
    assert_int_equal(fwrite(image.data, 1, image.size, archive), image.size);
    assert_int_equal(fflush(archive), 0);

    uint64_t start;
    assert_false(elf_image_find_start(fileno(archive), 4096, &start));
    assert_true(elf_image_find_start(fileno(archive), 8192 + 5 * 4096, &start));
    assert_int_equal(start, 8192);
    struct identity inside = identity_of(elf_source_file(fileno(archive), start));
    struct identity alone = identity_of(elf_source_memory(buffer_bytes(&image)));
    assert_true(identity_equal(&inside, &alone));
    fclose(archive);
}

static void a_cut_file_is_refused_or_keeps_its_hash(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer file = make_file((struct shape){8, false, 300, .function_count = 2});
    struct identity whole = identity_of(elf_source_memory(buffer_bytes(&file)));
    for (size_t size = 0; size < file.size; size++) {
        AUTO_ARENA struct arena arena = {0};
        struct elf_image image;
        struct elf_source cut = elf_source_memory((struct bytes){file.data, size});
        bool failed = error_discard(elf_image_read(cut, ELF_IDENTIFY, &arena, &image));
        assert_int_equal(failed, size < 300);
        assert_true(failed || identity_same_code(&image.module.identity, &whole));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_class_and_order_gives_the_documented_identity),
        cmocka_unit_test(a_build_id_is_found_without_sections),
        cmocka_unit_test(an_image_inside_an_archive_is_the_same_module),
        cmocka_unit_test(a_cut_file_is_refused_or_keeps_its_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
