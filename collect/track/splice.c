#include "collect/track/splice.h"

#include <inttypes.h>

#include "collect/output/trace_output.h"
#include "collect/python/names.h"
#include "collect/track/address_space.h"
#include "formats/trc/fact_keys.h"

#define UNCONFIRMED_PERCENT_UNREMARKED 2
#define UNCONFIRMED_UNREMARKED 10

struct splicer *splicer_new(const struct tracker_config *config, uint64_t module_key,
                            uint64_t *mapping_keys)
{
    struct splicer *splicer = must_calloc(1, sizeof *splicer);
    struct module *module = module_new(module_key, MODULE_INTERPRETED, INTERPRETED_PATH, NULL);
    struct address_space space = {0};
    module->traced.info.identity = interpreted_identity(config->run->id);
    module->described = true;
    splicer->names = config->python;
    splicer->mapping = address_space_map(&space, mapping_keys, module, 0,
                                         interpreted_address(INTERPRETED_FUNCTIONS_MAX, 0), 0);
    splicer->mapping->references++;
    address_space_free(&space);
    module_release(module);
    return splicer;
}

void splicer_free(struct splicer *splicer)
{
    if (!splicer)
        return;
    mapping_release(splicer->mapping);
    buffer_free(&splicer->functions);
    free(splicer);
}

static bool is_loop(const struct python_stack *python, struct trc_frame frame)
{
    return frame.address - frame.is_return - python->loop_start < python->loop_size;
}

/* Without anchors: how many of the innermost calls of the loop have yet to get their frame. */
static bool count_frameless(const struct python_stack *python, bool is_cut,
                            const struct trc_frame *frames, size_t count, size_t *frameless)
{
    size_t loops = 0;
    for (size_t i = 0; i < count; i++)
        loops += is_loop(python, frames[i]);
    *frameless = !is_cut && loops == python->count + 1;
    return is_cut || loops - python->count <= 1;
}

bool splicer_apply(struct splicer *splicer, const struct python_stack *python, bool is_cut,
                   struct trc_frame *frames, size_t *count, size_t room)
{
    const struct python_frame *next = python->frames, *end = next + python->count;
    const uint64_t *bottoms = splicer->bottoms;
    struct trc_frame *out = splicer->spliced;
    size_t frameless = 0, native = 0;
    if (!python->count)
        return true;
    bool has_anchors = next->anchor;
    if (*count + python->count > room ||
        (!has_anchors && !count_frameless(python, is_cut, frames, *count, &frameless)))
        return false;
    for (; native < *count && next < end; native++) {
        const struct python_frame *group = next;
        if (has_anchors && (native + 1 == *count || !bottoms[native + 1]))
            break;
        if (has_anchors && next->anchor < bottoms[native])
            return false;
        if (has_anchors)
            while (next < end && next->anchor < bottoms[native + 1])
                next++;
        else if (is_loop(python, frames[native]) && frameless)
            frameless--;
        else
            next += is_loop(python, frames[native]);
        if (group == next)
            *out++ = frames[native];
        else if (group->anchor != next[-1].anchor)
            return false;
        while (group < next)
            *out++ = (struct trc_frame){&splicer->mapping->traced, group++->address};
    }
    if (next < end && !is_cut && (native == *count || native + 1 == *count))
        return false;
    /* Where the native frames give out, Python's own callers are still right. */
    if (next < end)
        native = *count;
    while (next < end)
        *out++ = (struct trc_frame){&splicer->mapping->traced, next++->address};
    while (native < *count)
        *out++ = frames[native++];
    *count = (size_t)(out - splicer->spliced);
    memcpy(frames, splicer->spliced, *count * sizeof *frames);
    return true;
}

static void state_counts(const struct splicer *splicer, struct trace_output *output)
{
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_PYTHON, "%" PRIu64, splicer->samples);
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_PYTHON_UNCONFIRMED, "%" PRIu64,
                      splicer->unconfirmed);
    if (splicer->unconfirmed >
        MAX_OF(UNCONFIRMED_UNREMARKED, splicer->samples * UNCONFIRMED_PERCENT_UNREMARKED / 100))
        trace_output_warn(output,
                          "%" PRIu64 " of %" PRIu64
                          " samples of Python have only native frames, since their threads ran on "
                          "before they could be read; --backend ptrace stops each for a CPU sample",
                          splicer->unconfirmed, splicer->samples);
}

struct error *splicer_save(struct splicer *splicer, struct trace_output *output, bool last)
{
    AUTO_FREE char *warning = python_names_take(splicer->names, &splicer->functions);
    struct bytes fresh = {splicer->functions.data, splicer->functions.size - splicer->saved_size};
    if (warning)
        trace_output_warn(output, "%s", warning);
    if (last)
        state_counts(splicer, output);
    if (!fresh.size || splicer->is_full ||
        (splicer->is_full =
             !trace_output_may_attach(output, fresh.size, "the list of Python functions")))
        return NULL;
    fresh.data += splicer->saved_size;
    struct trc_file file = {splicer->mapping->module->traced.info.identity, TRC_FILE_FUNCTIONS,
                            INTERPRETED_PATH, splicer->saved_size, fresh};
    splicer->saved_size += fresh.size;
    return trace_output_add_file(output, &file);
}

void splicer_start_again(struct splicer *splicer, const uint8_t run_id[RUN_ID_SIZE])
{
    splicer->mapping->module->traced.info.identity = interpreted_identity(run_id);
    splicer->samples = splicer->unconfirmed = splicer->saved_size = 0;
    splicer->is_full = false;
}
