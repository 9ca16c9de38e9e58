#include "postproc/code/capstone.h"

#include <dlfcn.h>

#define SPELL(number) #number
#define LIBRARY_OF(major) "libcapstone.so." SPELL(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

#define EACH_ENTRY(apply)                                                                          \
    apply(cs_open) apply(cs_close) apply(cs_option) apply(cs_malloc) apply(cs_free)                \
        apply(cs_disasm) apply(cs_disasm_iter)

struct capstone {
    csh handle;
    cs_insn *decoded;
#define DECLARE(name) __typeof__(name) *(name);
    EACH_ENTRY(DECLARE)
};

static bool load(struct capstone *capstone)
{
    /* Never closed: the next disassembler would pay for the relocations again. */
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    bool found = library;
#define FIND(name) found = found && (capstone->name = dlsym(library, #name));
    EACH_ENTRY(FIND)
    return found;
}

struct error *capstone_open(cs_arch architecture, cs_mode mode, struct capstone **opened)
{
    AUTO_FREE struct capstone *capstone = must_calloc(1, sizeof *capstone);
    if (!load(capstone))
        return error_new("%s; install Capstone %d", dlerror(), CS_API_MAJOR);
    if (capstone->cs_open(architecture, mode, &capstone->handle) != CS_ERR_OK)
        return error_new(LIBRARY " was built without it");
    capstone->decoded = capstone->cs_malloc(capstone->handle);
    *opened = TAKE(capstone);
    return NULL;
}

void capstone_free(struct capstone *capstone)
{
    if (!capstone)
        return;
    capstone->cs_free(capstone->decoded, 1);
    capstone->cs_close(&capstone->handle);
    free(capstone);
}

void capstone_start(struct capstone *capstone, bool thumb)
{
    capstone->cs_option(capstone->handle, CS_OPT_MODE,
                        CS_MODE_V8 | (thumb ? CS_MODE_THUMB : CS_MODE_ARM));
    /* Only cs_disasm() resets the IT state. */
    cs_insn *none;
    capstone->cs_disasm(capstone->handle, (const uint8_t *)"", 0, 0, 1, &none);
}

size_t capstone_decode(struct capstone *capstone, struct bytes code, uint64_t address,
                       struct buffer *text)
{
    /* Some of its decoders read a longest instruction before they look at the size. */
    uint8_t padded[INSTRUCTION_SIZE_MAX + 1] = {0};
    size_t left = MIN_OF(code.size, INSTRUCTION_SIZE_MAX);
    memcpy(padded, code.data, left);
    const uint8_t *at = padded;
    cs_insn *decoded = capstone->decoded;
    if (!capstone->cs_disasm_iter(capstone->handle, &at, &left, &address, decoded))
        return 0;
    buffer_append_text(text, decoded->mnemonic);
    const char *operands = decoded->op_str + strspn(decoded->op_str, " ");
    if (*operands)
        buffer_printf(text, " %s", operands);
    return decoded->size;
}
