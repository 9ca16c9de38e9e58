#include "gensyms/jit/jit.h"

#include <elf.h>

#include "gensyms/jit/jitdump_file.h"
#include "gensyms/jit/readers.h"

enum jit_format jit_format_of(struct bytes contents)
{
    if (contents.size >= SELFMAG && !memcmp(contents.data, ELFMAG, SELFMAG))
        return JIT_ELF;
    return jitdump_has_magic(contents) ? JIT_JITDUMP : JIT_PERF_MAP;
}

uint32_t jit_writer_pid(struct bytes contents)
{
    struct jitdump_file file;
    return error_discard(jitdump_open(contents, &file)) ? 0 : file.pid;
}

struct error *jit_read(const struct jit_request *request, struct syms_builder *builder)
{
    static struct error *(*const readers[])(const struct jit_request *, struct syms_builder *) = {
        [JIT_PERF_MAP] = jit_read_perf_map,
        [JIT_JITDUMP] = jit_read_jitdump,
        [JIT_ELF] = jit_read_elf,
    };
    return error_wrap(readers[jit_format_of(request->contents)](request, builder), "%s",
                      request->path);
}
