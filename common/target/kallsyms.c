#include "common/target/kallsyms.h"

#include "common/base/hash.h"
#include "common/base/text.h"

static bool equals(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

bool kallsyms_parse_line(struct bytes line, struct kallsyms_symbol *symbol)
{
    *symbol = (struct kallsyms_symbol){0};
    struct bytes address = text_take_word(&line), type = text_take_word(&line);
    symbol->name = text_take_word(&line);
    /* Older kernels print a hidden address as a null pointer. */
    if (!text_parse_hex(address, &symbol->address) && !equals(address, "(null)"))
        return false;
    if (type.size != 1 || !symbol->name.size)
        return false;
    symbol->type = (char)type.data[0];
    if (!line.size)
        return true;
    if (line.size < 3 || line.data[0] != '[' || line.data[line.size - 1] != ']')
        return false;
    symbol->module = (struct bytes){line.data + 1, line.size - 2};
    return true;
}

static bool is_graphic(uint8_t byte)
{
    return byte > ' ' && byte < 0x7f;
}

bool kallsyms_take_plain_line(struct bytes *text, struct kallsyms_symbol *symbol)
{
    /* One more than each digit's value. */
    static const uint8_t digits[256] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    const uint8_t *line = text->data;
    uint64_t address = 0;
    size_t at = 0;
    for (; at < MIN_OF(text->size, 16) && digits[line[at]]; at++)
        address = address << 4 | (digits[line[at]] - 1);
    size_t name = at + 3, end = name;
    if (!at || name >= text->size || line[at] != ' ' || !is_graphic(line[at + 1]) ||
        line[at + 2] != ' ')
        return false;
    while (end < text->size && is_graphic(line[end]))
        end++;
    if (end == name || end == text->size || line[end] != '\n')
        return false;
    *symbol = (struct kallsyms_symbol){address, (char)line[at + 1], {line + name, end - name}};
    *text = (struct bytes){line + end + 1, text->size - end - 1};
    return true;
}

bool kallsyms_is_named(const struct kallsyms_symbol *symbol, const char *name)
{
    return equals(symbol->name, name);
}

static bool has_enough(const struct kallsyms_start *start)
{
    return start->count == KALLSYMS_DIGEST_SYMBOLS &&
           (start->text || start->stext || !start->visible);
}

bool kallsyms_start_add(struct kallsyms_start *start, const struct kallsyms_symbol *symbol)
{
    if (has_enough(start))
        return false;
    if (symbol->module.size)
        return true;
    if (kallsyms_is_named(symbol, "_text"))
        start->text = symbol->address;
    if (kallsyms_is_named(symbol, "_stext"))
        start->stext = symbol->address;
    if ((symbol->type == 't' || symbol->type == 'T') && start->count < KALLSYMS_DIGEST_SYMBOLS) {
        start->digest += hash_bytes(symbol->name.data, symbol->name.size, symbol->address);
        start->count++;
        start->visible |= symbol->address != 0;
    }
    return !has_enough(start);
}

struct identity kallsyms_identity(const struct kallsyms_start *start, struct bytes build_id,
                                  const char *boot_id)
{
    struct identity identity = identity_make(
        IDENTITY_KERNEL, build_id.size ? build_id.data : (const void *)"", build_id.size);
    if (start->visible) {
        identity.load_address = start->text ? start->text : start->stext;
        identity.symbols_digest = start->digest;
        identity.symbols_count = start->count;
    } else if (boot_id && *boot_id) {
        identity.symbols_digest = hash_bytes(boot_id, strlen(boot_id), 0);
    }
    return identity;
}
