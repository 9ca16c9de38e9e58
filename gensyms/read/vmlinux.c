#include "gensyms/read/vmlinux.h"

#include "gensyms/read/symbol_table.h"

/*
 * Without CONFIG_KALLSYMS_ALL, kallsyms has only what lies between _stext and _etext or in the init
 * text, and a few bounds of sections, so it has about as many symbols as the code does.
 */
static bool lists_everything(const struct elf_object *object, uint64_t count_at, size_t in_code)
{
    struct cursor in = elf_object_loaded_at(object, count_at);
    uint64_t listed = cursor_u32(&in);
    return in.failure || !listed || listed > in_code + in_code / 8;
}

bool vmlinux_read_anchors(const struct elf_object *object, struct vmlinux_anchors *anchors)
{
    struct symbol_table table;
    struct table_symbol symbol;
    uint64_t count_at = 0;
    size_t in_code = 0;
    bool has_text = false, has_stext = false;
    *anchors = (struct vmlinux_anchors){0};
    if (object->image.type == ET_REL || error_discard(symbol_table_static(object, &table)))
        return false;
    for (size_t i = 1; symbol_table_get(&table, i, &symbol); i++) {
        const struct object_section *section = elf_object_section_at(object, symbol.section);
        in_code += section && section->header.sh_flags & SHF_EXECINSTR && symbol.name[0] != '$';
        if (strcmp(symbol.name, "_text") == 0) {
            anchors->text = symbol.value;
            has_text = true;
        } else if (strcmp(symbol.name, "_stext") == 0) {
            anchors->stext = symbol.value;
            has_stext = true;
        } else if (strcmp(symbol.name, "kallsyms_num_syms") == 0) {
            count_at = symbol.value;
        }
    }
    if (!has_text)
        anchors->text = anchors->stext;
    if (!has_stext)
        anchors->stext = anchors->text;
    anchors->lists_text = !count_at || lists_everything(object, count_at, in_code);
    return has_text || has_stext;
}

uint64_t vmlinux_likely_anchor(const struct vmlinux_anchors *anchors)
{
    return anchors->lists_text ? anchors->text : anchors->stext;
}

static unsigned alignment_of(uint64_t slide)
{
    return slide ? __builtin_ctzll(slide) : 64;
}

/* KASLR moves a kernel by a multiple of far more than the distance between the anchors. */
uint64_t vmlinux_slide(const struct vmlinux_anchors *anchors, uint64_t load_address)
{
    uint64_t by_text = load_address - anchors->text, by_stext = load_address - anchors->stext;
    return alignment_of(by_stext) > alignment_of(by_text) ? by_stext : by_text;
}
