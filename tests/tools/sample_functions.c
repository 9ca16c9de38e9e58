/*
 * sample_functions SNAPSHOT [ADDRESS...] >TRACE
 *
 * Writes a trace with one sample at each address of the snapshot's first module, or else at the
 * start of each of its functions. Tests use it to look at code that they cannot run.
 */
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/syms/reader.h"
#include "formats/trc/writer.h"

#define PERIOD 1000000
/* Later than any jitdump record, so that generated code has its last name. */
#define TIME (UINT64_C(1) << 50)

static struct error *write_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    (void)context, (void)role;
    return output_write_fd(STDOUT_FILENO, chunk.data, chunk.size);
}

static void add_start(void *context, const struct syms_function *function)
{
    u64_vector *addresses = context;
    vector_push(addresses, function->start);
}

static bool offset_of(const struct module_info *module, uint64_t address, uint64_t *offset)
{
    *offset = address;
    if (module_is_addressed(module->kind))
        return true;
    for (size_t i = 0; i < module->segment_count; i++) {
        const struct module_segment *segment = &module->segments[i];
        *offset = segment->offset + address - segment->address;
        if (address - segment->address < segment->size)
            return true;
    }
    return false;
}

static struct error *write_trace(const struct module_info *info, const u64_vector *addresses)
{
    struct trc_event event = {"cpu-clock", 0, PERIOD, 0, EVENT_KIND_CPU, EVENT_UNIT_NANOSECONDS};
    struct trc_run run = {.id = {1},
                          .start_time = TIME,
                          .command = info->path,
                          .rank = TRC_NO_RANK,
                          .page_size = 4096,
                          .events = &event,
                          .event_count = 1};
    struct trc_process process = {1, 1, 1, .rank = TRC_NO_RANK, .command = "program"};
    struct trc_keyed_thread thread = {1, &process, 1, "program"};
    struct trc_keyed_module module = {1, *info};
    struct trc_keyed_mapping mapping = {1, &module, .size = UINT64_MAX};
    AUTO(trc_writer)
    struct trc_writer *writer =
        trc_writer_new((struct trc_sink){write_chunk}, (struct trc_writer_limits){0});
    TRY(trc_writer_begin_run(writer, &run));
    vector_each (address, addresses) {
        struct trc_frame frame = {&mapping};
        struct trc_sample sample = {
            .time = TIME, .thread = &thread, .weight = PERIOD, .frames = &frame, .frame_count = 1};
        if (offset_of(info, *address, &frame.address))
            TRY(trc_writer_add_sample(writer, &sample));
    }
    return trc_writer_end_run(writer, &(struct trc_end){TIME});
}

static struct error *run(int argc, char **argv)
{
    if (argc < 2)
        return error_new("give a snapshot");
    AUTO_CLOSE int fd = -1;
    AUTO(syms_set) struct syms_set *set = syms_set_new();
    TRY(input_open_stream(argv[1], &fd));
    TRY(syms_set_add(set, fd, argv[1]));
    if (!syms_set_layer_count(set))
        return error_new("%s has no module", argv[1]);
    const struct module_info *module = &syms_layer_header(syms_set_layer(set, 0))->module;

    AUTO_VECTOR u64_vector addresses = {0};
    for (int i = 2; i < argc; i++)
        if (!text_parse_hex(text_bytes(argv[i]), vector_add(&addresses)))
            return error_new("%s is not an address", argv[i]);
    if (argc == 2) {
        AUTO_SYMS_STACK struct syms_stack stack = {0};
        syms_stack_open(set, &module->identity, &stack);
        syms_each_function(&stack, add_start, &addresses);
        u64_vector_sort_unique(&addresses);
    }
    return write_trace(module, &addresses);
}

int main(int argc, char **argv)
{
    struct error *error = run(argc, argv);
    if (!error)
        return 0;
    report_error(error);
    return 1;
}
