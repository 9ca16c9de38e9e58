/*
 * Writes a trace with one sample at each given address, for tests that need exact addresses, a
 * foreign program or another kernel. Usage: trace_at OUTPUT WORD...
 *
 *   host=NAME        first of all; the default is this machine, in this boot
 *   as=PATH          the path to record for the next file
 *   file=PATH        an ELF file; addresses that follow are link-time
 *   unverified=PATH  the same with no identity and no segments, as an import has it
 *   kernel=ROOT      the kernel that ROOT/proc and ROOT/sys describe; addresses are run-time
 *   kmod=NAME        one of that kernel's modules
 *   generated=PID    a process's generated code
 *   0xADDRESS        a sample in the module before it
 */
#include <time.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/elf_image.h"
#include "common/target/host.h"
#include "common/target/kernel.h"
#include "formats/trc/writer.h"

#define LOAD_ADDRESS 0x10000000

struct script {
    struct trc_writer *writer;
    struct trc_run run;
    struct trc_process process;
    struct trc_keyed_module module;
    struct module_info layout;
    const char *alias, *root;
    uint64_t time;
    struct arena arena;
};

static const char *value_of(const char *word, const char *key)
{
    return text_starts_with(word, key) ? word + strlen(key) : NULL;
}

static struct error *use_file(struct script *script, const char *path, bool verified)
{
    AUTO_CLOSE int fd = -1;
    struct elf_image image;
    TRY(input_open_regular(path, 0, &fd, NULL));
    TRY(elf_image_read(elf_source_file(fd, 0), ELF_IDENTIFY, &script->arena, &image));
    AUTO_FREE char *absolute = realpath(path, NULL);
    image.module.path =
        arena_string(&script->arena, script->alias ? TAKE(script->alias) : absolute);
    script->layout = script->module.info = image.module;
    if (!verified)
        script->module.info =
            (struct module_info){identity_unverified(script->run.host, image.module.path),
                                 image.module.kind, image.module.path};
    return NULL;
}

static struct error *use_kmod(struct script *script, const char *name)
{
    AUTO_VECTOR kernel_module_vector modules = {0};
    kernel_list_modules(script->root, &script->arena, &modules);
    vector_each (module, &modules) {
        if (strcmp(module->name, name) == 0) {
            script->module.info = kernel_describe_module(script->root, module, &script->arena);
            return NULL;
        }
    }
    return error_new("%s/proc/modules does not list %s", script->root, name);
}

static void use_generated(struct script *script, const char *pid)
{
    script->process.serial++;
    script->process.pid = script->process.inner_pid = strtoul(pid, NULL, 10);
    script->module.info =
        (struct module_info){identity_generated(script->run.id, script->process.serial),
                             MODULE_GENERATED, "[generated]"};
}

static struct error *add_sample(struct script *script, uint64_t address)
{
    struct trc_keyed_mapping mapping = {++script->time, &script->module, address, 1, address};
    if (!module_is_addressed(script->module.info.kind)) {
        const struct module_segment *segment = script->layout.segments;
        const struct module_segment *end = segment + script->layout.segment_count;
        while (segment < end && address - segment->address >= segment->size)
            segment++;
        if (segment == end)
            return error_new("no segment of %s holds that address", script->layout.path);
        mapping.offset = address - segment->address + segment->offset;
        mapping.start += LOAD_ADDRESS;
    }
    struct trc_keyed_thread thread = {script->process.serial, &script->process, script->process.pid,
                                      "test"};
    struct trc_frame frame = {&mapping, mapping.start};
    struct trc_sample sample = {script->time, &thread, .weight = 1000000, .frames = &frame,
                                .frame_count = 1};
    return trc_writer_add_sample(script->writer, &sample);
}

static struct error *obey(struct script *script, const char *word)
{
    uint64_t address;
    if (text_starts_with(word, "0x") && text_parse_hex(text_bytes(word), &address))
        return add_sample(script, address);
    script->module.key++;
    if (value_of(word, "file=") || value_of(word, "unverified="))
        return use_file(script, strchr(word, '=') + 1, word[0] == 'f');
    if (value_of(word, "kmod="))
        return use_kmod(script, value_of(word, "kmod="));
    if (value_of(word, "kernel=")) {
        script->root = value_of(word, "kernel=");
        script->module.info = kernel_describe(script->root);
    } else if (value_of(word, "generated=")) {
        use_generated(script, value_of(word, "generated="));
    } else if (value_of(word, "as=")) {
        script->alias = value_of(word, "as=");
    } else if (!value_of(word, "host=")) {
        return error_new("unknown word '%s'", word);
    }
    return NULL;
}

static struct error *write_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    (void)role;
    return output_write(context, chunk.data, chunk.size);
}

static struct error *write_trace(struct script *script, const char *path, char **words)
{
    static const struct trc_event event = {"cpu-clock",           0, 1000000, 1000, EVENT_KIND_CPU,
                                           EVENT_UNIT_NANOSECONDS};
    struct host_facts host = host_facts_read("");
    const char *other_host = value_of(words[0], "host=");
    script->run = (struct trc_run){.host = other_host ? other_host : host.name,
                                   .kernel = host.release,
                                   .boot_id = other_host ? other_host : host.boot_id,
                                   .architecture = host.architecture,
                                   .command = "test",
                                   .source = "perf",
                                   .rank = TRC_NO_RANK,
                                   .clock = TRC_CLOCK_MONOTONIC,
                                   .start_unix_time = (uint64_t)time(NULL) * 1000000,
                                   .events = &event,
                                   .event_count = 1};
    uint64_t id[] = {monotonic_ns(), getpid()};
    memcpy(script->run.id, id, sizeof id);

    AUTO_OUTPUT struct output_file file = {0};
    TRY(output_open(path, &file));
    AUTO(trc_writer)
    struct trc_writer *writer =
        trc_writer_new((struct trc_sink){write_chunk, &file}, (struct trc_writer_limits){0});
    script->writer = writer;
    TRY(trc_writer_begin_run(writer, &script->run));
    for (; *words; words++)
        TRY(obey(script, *words));
    TRY(trc_writer_end_run(writer, &(struct trc_end){script->time}));
    return output_publish(&file, OUTPUT_REPLACE);
}

int main(int argc, char **argv)
{
    struct script script = {.process = {1, 100, 100, 1, TRC_NO_RANK, "test"}, .root = ""};
    struct error *error = argc < 3 ? error_new("usage: trace_at OUTPUT WORD...")
                                   : write_trace(&script, argv[1], argv + 2);
    arena_free(&script.arena);
    if (!error)
        return EXIT_SUCCESS;
    report_error(error);
    return EXIT_FAILURE;
}
