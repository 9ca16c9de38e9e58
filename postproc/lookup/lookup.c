#include "postproc/lookup/lookup.h"

#include <unistd.h>

#include "formats/base/input_file.h"
#include "formats/base/text.h"
#include "postproc/code/disassemble.h"
#include "postproc/lookup/answer.h"
#include "postproc/lookup/queries.h"
#include "postproc/profile/focus.h"
#include "postproc/profile/names.h"
#include "postproc/report.h"

#define INPUT_SIZE_MAX (1u << 30)
#define OUTPUT_CHUNK (64 << 10)

struct decoder {
    bool tried;
    struct disassembler *disassembler; /* NULL where there is none for the machine */
};

struct lookup {
    struct profile *profile;
    struct queries queries;
    VECTOR(u32_vector) candidates;   /* the modules that each of the queries' names could mean */
    VECTOR(struct decoder) decoders; /* by module */
    struct names names;
    struct syms_lines lines;
    struct buffer instruction;
    struct answer answer;
    size_t unnamed;
};

static void lookup_free(struct lookup *lookup)
{
    queries_free(&lookup->queries);
    vector_each (modules, &lookup->candidates)
        vector_free(modules);
    vector_free(&lookup->candidates);
    vector_each (decoder, &lookup->decoders)
        if (decoder->disassembler)
            disassembler_free(decoder->disassembler);
    vector_free(&lookup->decoders);
    names_free(&lookup->names);
    vector_free(&lookup->lines.frames);
    buffer_free(&lookup->instruction);
    vector_free(&lookup->answer.frames);
    if (lookup->profile)
        profile_free(lookup->profile);
}

static struct error *read_queries(const struct options *options, struct queries *queries)
{
    vector_each (word, &options->lookups) {
        if (strcmp(*word, "-")) {
            TRY(queries_parse(queries, text_bytes(*word), NULL));
            continue;
        }
        AUTO_BUFFER struct buffer text = {0};
        TRY(error_wrap(input_read_all(STDIN_FILENO, INPUT_SIZE_MAX, &text), "standard input"));
        text_to_utf8(&text);
        TRY(queries_parse(queries, buffer_bytes(&text), "standard input"));
    }
    return NULL;
}

/* Addresses without a module may be in any that --module allows. */
static struct error *find_candidates(const struct profile *profile, const string_vector *typed,
                                     u32_vector *modules)
{
    AUTO_FREE bool *matches = must_calloc(profile->modules.count, sizeof *matches);
    AUTO_VECTOR string_vector names = {0};
    for (size_t i = PROFILE_NO_MAPPING + 1; i < profile->modules.count; i++)
        vector_push(&names, profile->modules.items[i].name);
    vector_each (name, typed) {
        if (focus_match_modules(profile, *name, matches))
            continue;
        const char *nearest = focus_suggest(*name, &names);
        return error_new("the files hold no module '%s'%s%s%s", *name,
                         nearest ? "; did you mean '" : "", nearest ? nearest : "",
                         nearest ? "'?" : "");
    }
    for (uint32_t i = PROFILE_NO_MAPPING + 1; i < profile->modules.count; i++)
        if (matches[i] || !typed->count)
            vector_push(modules, i);
    return NULL;
}

static bool holds(const struct profile *profile, uint32_t index, uint64_t address)
{
    const struct profile_module *module = &profile->modules.items[index];
    struct syms_function function;
    return syms_find_function(&module->syms, address, SYMS_LATEST, &function) ||
           profile_find_page(profile, index, address, SYMS_LATEST);
}

/* Libraries all start near address 0, so the program comes before them. Other ties get no answer.
 */
static uint32_t choose_module(struct profile *profile, const u32_vector *candidates,
                              uint64_t address)
{
    if (candidates->count == 1)
        return candidates->items[0];
    const struct profile_module *modules = profile->modules.items;
    uint32_t chosen = PROFILE_NONE, rival = PROFILE_NONE;
    vector_each (candidate, candidates) {
        bool is_program = modules[*candidate].info.kind == MODULE_USER;
        bool has_program = chosen != PROFILE_NONE && modules[chosen].info.kind == MODULE_USER;
        if ((has_program && !is_program) || !holds(profile, *candidate, address))
            continue;
        if (chosen == PROFILE_NONE || (is_program && !has_program)) {
            chosen = *candidate;
            rival = PROFILE_NONE;
        } else if (module_is_addressed(modules[chosen].info.kind) ||
                   modules[chosen].code != modules[*candidate].code) {
            rival = *candidate;
        }
    }
    if (rival == PROFILE_NONE)
        return chosen;
    profile_warn(profile, "both %s and %s have code at an address that was given; %s",
                 modules[chosen].info.path, modules[rival].info.path,
                 strcmp(modules[chosen].info.path, modules[rival].info.path)
                     ? "write MODULE:ADDRESS"
                     : "give the files of one build and one process");
    return PROFILE_NONE;
}

static struct disassembler *disassembler_for(struct lookup *lookup, uint32_t index)
{
    struct decoder *decoder = &lookup->decoders.items[index];
    const struct profile_module *module = &lookup->profile->modules.items[index];
    if (decoder->tried)
        return decoder->disassembler;
    decoder->tried = true;
    struct module_info info = module->info;
    info.machine = module->machine;
    AUTO(error) struct error *error = disassembler_open(&info, &decoder->disassembler);
    if (error)
        profile_warn(lookup->profile, "%s", error->message);
    return decoder->disassembler;
}

static const char *find_instruction(struct lookup *lookup, uint32_t module, uint64_t address)
{
    const struct syms_stack *syms = &lookup->profile->modules.items[module].syms;
    const struct trc_page *page = profile_find_page(lookup->profile, module, address, SYMS_LATEST);
    struct syms_code code;
    bool in_snapshot = syms_find_code(syms, address, SYMS_LATEST, &code);
    struct disassembler *disassembler =
        in_snapshot || page ? disassembler_for(lookup, module) : NULL;
    struct buffer *text = &lookup->instruction;
    text->size = 0;
    if (!disassembler)
        return NULL;
    if (in_snapshot)
        return disassemble_at(disassembler, syms, address, SYMS_LATEST, &lookup->names, text)
                   ? buffer_text(text)
                   : NULL;
    size_t at = (size_t)(address - page->address);
    struct instruction instruction;
    disassembler_start(disassembler, false);
    disassembler_next(disassembler, (struct bytes){page->bytes.data + at, page->bytes.size - at},
                      address, &instruction, text);
    return buffer_text(text);
}

static void fill_answer(struct lookup *lookup, uint32_t index)
{
    const struct profile_module *module = &lookup->profile->modules.items[index];
    struct answer *answer = &lookup->answer;
    struct syms_function function = {0};
    answer->module = module->name;
    answer->has_offset = syms_find_function(&module->syms, answer->address, SYMS_LATEST, &function);
    answer->offset = answer->address - function.start;
    answer->function = names_exact(&lookup->names, function.name);
    answer->instruction = find_instruction(lookup, index, answer->address);
    if (syms_find_lines(&module->syms, answer->address, SYMS_LATEST, &lookup->lines)) {
        vector_each (frame, &lookup->lines.frames) {
            /* As in reports, the function that holds the code goes by its symbol. */
            bool by_symbol = frame == vector_last(&lookup->lines.frames) && function.name;
            const char *name =
                names_function(&lookup->names, by_symbol ? function.name : frame->name);
            vector_push(&answer->frames, (struct answer_frame){name, frame->path, frame->line});
        }
    } else if (function.name) {
        vector_push(&answer->frames,
                    (struct answer_frame){names_function(&lookup->names, function.name)});
    }
    if (!answer->function && answer->frames.count)
        answer->function = vector_last(&answer->frames)->function;
}

static void answer_all(struct lookup *lookup, const struct options *options, FILE *out)
{
    AUTO_BUFFER struct buffer text = {0};
    struct answer *answer = &lookup->answer;
    answer_append_head(&text, options->format);
    for (size_t i = 0; i < lookup->queries.list.count; i++) {
        struct query query = lookup->queries.list.items[i];
        *answer = (struct answer){.address = query.address, .frames = answer->frames};
        answer->frames.count = 0;
        uint32_t module =
            choose_module(lookup->profile, &lookup->candidates.items[query.module], query.address);
        if (module != PROFILE_NONE)
            fill_answer(lookup, module);
        if (options->no_inline && answer->frames.count) {
            answer->frames.items[0] = *vector_last(&answer->frames);
            answer->frames.count = 1;
        }
        lookup->unnamed += !answer->function;
        answer_append(&text, options->format, answer, i);
        if (text.size >= OUTPUT_CHUNK) {
            fwrite(text.data, 1, text.size, out);
            text.size = 0;
        }
    }
    if (lookup->unnamed)
        profile_warn(lookup->profile,
                     "no name for %zu of %zu addresses; those of files are link-time addresses, as "
                     "nm shows them",
                     lookup->unnamed, lookup->queries.list.count);
    profile_collect_warnings(lookup->profile);
    answer_append_tail(&text, options->format, &lookup->profile->warnings.strings);
    fwrite(buffer_text(&text), 1, text.size, out);
    fflush(out);
}

struct error *lookup_run(const struct options *options, FILE *out)
{
    CLEANUP(lookup_free) struct lookup lookup = {0};
    TRY(read_queries(options, &lookup.queries));
    struct profile_request request = {
        .inputs = &options->inputs, .pages = true, .modules_only = true};
    TRY(report_load(request, options, &lookup.profile));
    struct profile *profile = lookup.profile;
    lookup.names = (struct names){.pool = &profile->strings, .keep_mangled = options->no_demangle};
    vector_resize(&lookup.decoders, profile->modules.count);
    TRY(find_candidates(profile, &options->filters.modules, vector_add(&lookup.candidates)));
    vector_each (name, &lookup.queries.modules.strings)
        TRY(find_candidates(profile, &(string_vector){name, 1}, vector_add(&lookup.candidates)));
    answer_all(&lookup, options, out);
    report_print_warnings(profile);
    return NULL;
}
