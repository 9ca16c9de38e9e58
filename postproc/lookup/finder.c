#include "postproc/lookup/finder.h"

#include "postproc/select/focus.h"

void finder_free(struct finder *finder)
{
    vector_each (modules, &finder->candidates)
        vector_free(modules);
    vector_free(&finder->candidates);
    vector_each (decoder, &finder->decoders)
        if (decoder->disassembler)
            disassembler_free(decoder->disassembler);
    vector_free(&finder->decoders);
    names_free(&finder->names);
    string_pool_free(&finder->texts);
    warnings_free(&finder->warnings);
    vector_free(&finder->lines.frames);
    buffer_free(&finder->instruction);
    vector_free(&finder->answer.frames);
    if (finder->profile)
        profile_free(finder->profile);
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
static uint32_t choose_module(struct finder *finder, const u32_vector *candidates, uint64_t address)
{
    const struct profile *profile = finder->profile;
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
    warnings_add(&finder->warnings, "both %s and %s have code at an address that was given; %s",
                 modules[chosen].info.path, modules[rival].info.path,
                 strcmp(modules[chosen].info.path, modules[rival].info.path)
                     ? "write MODULE:ADDRESS"
                     : "give the files of one build and one process");
    return PROFILE_NONE;
}

static struct disassembler *disassembler_for(struct finder *finder, uint32_t index)
{
    struct decoder *decoder = &finder->decoders.items[index];
    const struct profile_module *module = &finder->profile->modules.items[index];
    if (decoder->tried)
        return decoder->disassembler;
    decoder->tried = true;
    struct module_info info = module->info;
    info.machine = module->machine;
    AUTO(error) struct error *error = disassembler_open(&info, &decoder->disassembler);
    if (error)
        warnings_add(&finder->warnings, "%s", error->message);
    return decoder->disassembler;
}

static const char *find_instruction(struct finder *finder, uint32_t module, uint64_t address)
{
    const struct syms_stack *syms = &finder->profile->modules.items[module].syms;
    const struct trc_page *page = profile_find_page(finder->profile, module, address, SYMS_LATEST);
    struct syms_code code;
    bool in_snapshot = syms_find_code(syms, address, SYMS_LATEST, &code);
    struct disassembler *disassembler =
        in_snapshot || page ? disassembler_for(finder, module) : NULL;
    struct buffer *text = &finder->instruction;
    text->size = 0;
    if (!disassembler)
        return NULL;
    if (in_snapshot)
        return disassemble_at(disassembler, syms, address, SYMS_LATEST, &finder->names, text)
                   ? buffer_text(text)
                   : NULL;
    size_t at = (size_t)(address - page->address);
    struct instruction instruction;
    disassembler_start(disassembler, false);
    disassembler_next(disassembler, (struct bytes){page->bytes.data + at, page->bytes.size - at},
                      address, &instruction, text);
    return buffer_text(text);
}

static void fill_answer(struct finder *finder, uint32_t index)
{
    const struct profile_module *module = &finder->profile->modules.items[index];
    struct answer *answer = &finder->answer;
    struct syms_function function = {0};
    answer->module = module->name;
    answer->has_offset = syms_find_function(&module->syms, answer->address, SYMS_LATEST, &function);
    answer->offset = answer->address - function.start;
    answer->function = names_exact(&finder->names, function.name);
    answer->instruction = find_instruction(finder, index, answer->address);
    if (syms_find_lines(&module->syms, answer->address, SYMS_LATEST, &finder->lines)) {
        vector_each (frame, &finder->lines.frames) {
            /* As in reports, the function that holds the code goes by its symbol. */
            bool by_symbol = frame == vector_last(&finder->lines.frames) && function.name;
            const char *name =
                names_function(&finder->names, by_symbol ? function.name : frame->name);
            vector_push(&answer->frames, (struct answer_frame){name, frame->path, frame->line});
        }
    } else if (function.name) {
        vector_push(&answer->frames,
                    (struct answer_frame){names_function(&finder->names, function.name)});
    }
    if (!answer->function && answer->frames.count)
        answer->function = vector_last(&answer->frames)->function;
}

const struct answer *finder_answer(struct finder *finder, struct address_query query)
{
    struct answer *answer = &finder->answer;
    *answer = (struct answer){.address = query.address, .frames = answer->frames};
    answer->frames.count = 0;
    uint32_t module = choose_module(finder, &finder->candidates.items[query.module], query.address);
    if (module != PROFILE_NONE)
        fill_answer(finder, module);
    if (finder->profile->naming.no_inline && answer->frames.count) {
        answer->frames.items[0] = *vector_last(&answer->frames);
        answer->frames.count = 1;
    }
    return answer;
}

struct error *finder_open(struct finder *finder, const struct lookup_request *request,
                          const struct queries *queries)
{
    TRY(request->load(request->context, &finder->warnings, &finder->profile));
    struct profile *profile = finder->profile;
    finder->names =
        (struct names){.pool = &finder->texts, .keep_mangled = profile->naming.no_demangle};
    vector_resize(&finder->decoders, profile->modules.count);
    TRY(find_candidates(profile, request->modules, vector_add(&finder->candidates)));
    vector_each (name, &queries->modules.strings)
        TRY(find_candidates(profile, &(string_vector){name, 1}, vector_add(&finder->candidates)));
    return NULL;
}
