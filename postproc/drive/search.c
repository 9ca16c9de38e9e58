/* -S, --sysroot, --jit and --save-syms: gensyms run on behalf of a report. */
#include "common/base/input_file.h"
#include "common/base/text.h"
#include "postproc/drive/child.h"
#include "postproc/drive/scratch.h"
#include "postproc/drive/tools.h"
#include "postproc/load/inputs.h"

bool drive_search_wanted(const struct drive_search *search)
{
    return search->directories.count || search->sysroot || search->jit_files.count ||
           search->save || search->debuginfod;
}

static void add_option(string_vector *words, const char *option, const char *value)
{
    if (value) {
        vector_push(words, option);
        vector_push(words, value);
    }
}

static void add_each(string_vector *words, const char *option, const string_vector *values)
{
    for (size_t i = 0; i < values->count; i++)
        add_option(words, option, values->items[i]);
}

struct error *drive_search(struct drive *drive, const struct drive_search *search,
                           const char *input, string_vector *snapshots)
{
    if (!input &&
        (search->directories.count || search->sysroot || search->save || search->debuginfod))
        return error_usage(
            "-S, --sysroot, --debuginfod and --save-syms need a trace, which says what to look "
            "for; `gensyms -s -b FILE` makes a snapshot of a binary");
    if (text_equal(input, "-"))
        return error_usage(
            "-S, --sysroot, --jit, --debuginfod and --save-syms read the trace twice, so it cannot "
            "come from standard input");

    const char *gensyms, *output = NULL;
    TRY(tools_find(drive, "gensyms", &gensyms));
    if (!search->save)
        TRY(scratch_path(drive, ".syms", &output));
    else if (input_is_directory(input))
        output = arena_format(&drive->arena, "%s/" INPUTS_FOLDER_SNAPSHOT, input);

    AUTO_VECTOR string_vector words = {0};
    vector_push(&words, gensyms);
    /* Most of the target's files are not here; the report says which ones that matters for. */
    vector_push(&words, "-q");
    if (input)
        add_option(&words, "-t", input);
    else
        vector_push(&words, "-s");
    add_option(&words, "-o", output);
    add_option(&words, "--sysroot", search->sysroot);
    add_option(&words, "--store", input ? search->store : NULL);
    add_option(&words, "--debuginfod-deadline", search->deadline);
    if (search->debuginfod)
        vector_push(&words, "--debuginfod");
    add_each(&words, "-S", &search->directories);
    add_each(&words, "--jit", &search->jit_files);
    tools_add_words(&words, &search->gensyms);

    int status;
    TRY(child_run(&words, (struct child_streams){0, 2, 2}, &status));
    if (status)
        return error_new("gensyms ended with status %d", status);
    if (!search->save)
        vector_push(snapshots, output);
    return NULL;
}
