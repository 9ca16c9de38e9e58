#include "collect/python/image.h"

#include "common/base/text.h"
#include "common/target/elf_handle.h"

static void take_symbol(struct python_image *image, const char *name, const GElf_Sym *symbol)
{
    if (!strcmp(name, "_PyRuntime")) {
        image->runtime = symbol->st_value;
        image->runtime_size = symbol->st_size;
    } else if (!strcmp(name, "_PyEval_EvalFrameDefault")) {
        image->loop = symbol->st_value;
        image->loop_size = symbol->st_size;
    } else if (!strcmp(name, "PyCode_Type")) {
        image->code_type = symbol->st_value;
    } else if (!strcmp(name, "Py_Version")) {
        image->version = symbol->st_value;
    } else if (!strcmp(name, "PyIter_Send")) {
        image->minor = 10;
    } else if (!strcmp(name, "PyThreadState_GetFrame")) {
        image->minor = MAX_OF(image->minor, 9);
    } else if (!strcmp(name, "_Py_DecRefShared") || !strcmp(name, "PyModule_Create2TraceRefs")) {
        image->is_unusual = true;
    }
}

static void read_symbols(Elf *elf, uint32_t type, struct python_image *image)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF &&
                text_starts_with(name + (*name == '_'), "Py"))
                take_symbol(image, name, &symbol);
        }
    }
}

static bool has_runtime_section(Elf *elf)
{
    GElf_Shdr header;
    size_t names;
    for (Elf_Scn *section = NULL;
         !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            text_equal(elf_strptr(elf, names, header.sh_name), ".PyRuntime"))
            return true;
    return false;
}

bool python_image_read(struct elf_source source, bool thorough, struct python_image *image)
{
    CLEANUP(elf_handle_close) struct elf_handle handle = {0};
    GElf_Ehdr header;
    GElf_Phdr segment;
    *image = (struct python_image){.minor = 8};
    if (!elf_handle_open(source, false, &handle) || !gelf_getehdr(handle.elf, &header) ||
        !(thorough || has_runtime_section(handle.elf)))
        return false;
    read_symbols(handle.elf, SHT_DYNSYM, image);
    if (!image->runtime)
        read_symbols(handle.elf, SHT_SYMTAB, image);
    image->is_unusual |= header.e_ident[EI_CLASS] != ELFCLASS64 ||
                         header.e_ident[EI_DATA] != ELFDATA2LSB || sizeof(long) != 8;
    for (int i = 0; gelf_getphdr(handle.elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            image->base = segment.p_vaddr - segment.p_offset;
            break;
        }
    }
    return image->runtime && image->code_type && image->loop;
}
