#include "postproc/drive/prefix.h"

#include <ctype.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

#define MAX_PARSES 4
#define UPLOAD_LIMIT ((size_t)1 << 30)
/* At four characters a byte, this stays under the kernel's 128 KiB for one argument. */
#define BYTES_PER_ARGUMENT 30000

/*
 * Always quotes, so that each round of parsing shows. csh, still the login shell on some clusters,
 * would expand a '!' even inside quotes.
 */
const char *prefix_quote(const struct prefix *prefix, const char *word)
{
    AUTO_BUFFER struct buffer quoted = {0};
    buffer_put_u8(&quoted, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_text(&quoted, "'\"'\"'");
        else if (*word == '!')
            buffer_append_text(&quoted, "'\\!'");
        else
            buffer_put_u8(&quoted, (uint8_t)*word);
    }
    buffer_put_u8(&quoted, '\'');
    return arena_string(&prefix->drive->arena, buffer_text(&quoted));
}

static void add_prefix(const struct prefix *prefix, string_vector *words)
{
    vector_push(words, "/bin/sh");
    vector_push(words, "-c");
    vector_push(words, arena_format(&prefix->drive->arena, "trap '' INT; exec env %s \"$@\"",
                                    prefix->text));
    vector_push(words, "sh");
}

void prefix_command(const struct prefix *prefix, const char *script, string_vector *words)
{
    add_prefix(prefix, words);
    if (prefix->parses == 0) {
        vector_push(words, "sh");
        vector_push(words, "-c");
        vector_push(words, script);
        return;
    }
    const char *line =
        arena_format(&prefix->drive->arena, "sh -c %s", prefix_quote(prefix, script));
    for (unsigned i = 1; i < prefix->parses; i++)
        line = prefix_quote(prefix, line);
    vector_push(words, line);
}

struct error *prefix_capture(const struct prefix *prefix, const char *script, struct bytes input,
                             struct captured *captured)
{
    AUTO_VECTOR string_vector words = {0};
    prefix_command(prefix, script, &words);
    return scratch_capture(prefix->drive, &words, input, captured);
}

struct error *prefix_run(const struct prefix *prefix, const char *script, struct bytes input)
{
    /* Not every prefix hands the exit status back. */
    AUTO_FREE char *checked = must_format("%s && echo tprof-done=", script);
    AUTO_CAPTURED struct captured captured = {0};
    TRY(prefix_capture(prefix, checked, input, &captured));
    if (prefix_answer(prefix, &captured, "done"))
        return NULL;
    return error_new("%s", captured_complaint(prefix->drive, &captured));
}

const char *prefix_answer(const struct prefix *prefix, const struct captured *captured,
                          const char *key)
{
    AUTO_FREE char *label = must_format("tprof-%s=", key);
    struct text_lines lines = text_lines_over(buffer_bytes(&captured->out));
    for (struct bytes line; text_next_line(&lines, &line);) {
        const uint8_t *found = memmem(line.data, line.size, label, strlen(label));
        if (found) {
            found += strlen(label);
            return arena_copy(&prefix->drive->arena, found,
                              (size_t)(line.data + line.size - found));
        }
    }
    return NULL;
}

/* Sends a word wrapped in layers of quotes, and counts how many have come off on its return. */
static struct error *count_parses(struct prefix *prefix)
{
    const char *layers[MAX_PARSES + 1] = {"x"};
    for (unsigned i = 1; i <= MAX_PARSES; i++)
        layers[i] = prefix_quote(prefix, layers[i - 1]);
    struct arena *arena = &prefix->drive->arena;
    const char *question = arena_format(arena, "tprof-echo=%s", layers[MAX_PARSES]);

    AUTO_CAPTURED struct captured captured = {0};
    AUTO_VECTOR string_vector words = {0};
    add_prefix(prefix, &words);
    vector_push(&words, "echo");
    vector_push(&words, question);
    TRY(scratch_capture(prefix->drive, &words, (struct bytes){0}, &captured));
    if (captured.status == 0 && !prefix_answer(prefix, &captured, "echo")) {
        /* `su -c` and `sh -c` take the whole command as one word. */
        words.count -= 2;
        vector_push(&words, arena_format(arena, "echo %s", question));
        TRY(scratch_capture(prefix->drive, &words, (struct bytes){0}, &captured));
    }

    const char *answer = prefix_answer(prefix, &captured, "echo");
    if (!answer && captured.status == 0 && !captured.err.size)
        return error_new("it does not run the command that follows it");
    if (!answer)
        return error_new("%s", captured_complaint(prefix->drive, &captured));
    for (prefix->parses = 0; prefix->parses <= MAX_PARSES; prefix->parses++)
        if (text_equal(answer, layers[MAX_PARSES - prefix->parses]))
            return NULL;
    return error_new("it changes its arguments in a way that no shell does");
}

static struct error *examine_streams(struct prefix *prefix)
{
    AUTO_CAPTURED struct captured captured = {0};
    TRY(prefix_capture(prefix,
                       "if test -t 1; then echo tprof-terminal=; "
                       "else echo tprof-error= >&2; read -r line; echo tprof-input=$line; fi",
                       text_bytes("arrived\n"), &captured));
    if (prefix_answer(prefix, &captured, "terminal"))
        return error_new("it gives the command a terminal, which would garble the trace: leave "
                         "out its -t, or with an old Android use 'adb exec-out'");
    const char *input = prefix_answer(prefix, &captured, "input");
    if (!input)
        return error_new("sh does not run there: %s", captured_complaint(prefix->drive, &captured));
    prefix->passes_input = text_equal(input, "arrived");
    prefix->merges_streams = prefix_answer(prefix, &captured, "error") != NULL;
    return NULL;
}

struct error *prefix_open(struct drive *drive, const char *text, struct prefix *prefix)
{
    if (!text[strspn(text, " \t\n")])
        return error_usage("--via needs a command prefix, such as 'ssh card0'");
    *prefix = (struct prefix){.drive = drive, .text = text};
    struct error *error = count_parses(prefix);
    if (!error)
        error = examine_streams(prefix);
    return error_wrap(error, "cannot work through '%s'", text);
}

/* The slow way, for a prefix that carries nothing but arguments. */
static struct error *upload_as_arguments(const struct prefix *prefix, struct bytes content,
                                         const char *destination)
{
    AUTO_BUFFER struct buffer script = {0};
    for (size_t start = 0; start < content.size; start += BYTES_PER_ARGUMENT) {
        script.size = 0;
        buffer_append_text(&script, "printf '");
        for (size_t i = start; i < MIN_OF(content.size, start + BYTES_PER_ARGUMENT); i++)
            buffer_printf(&script, isalpha(content.data[i]) ? "%c" : "\\%03o", content.data[i]);
        buffer_printf(&script, "' >>%s", destination);
        TRY(prefix_run(prefix, buffer_text(&script), (struct bytes){0}));
    }
    return NULL;
}

struct error *prefix_upload(const struct prefix *prefix, const char *source,
                            const char *destination)
{
    AUTO_BUFFER struct buffer content = {0};
    TRY(input_read_file(source, UPLOAD_LIMIT, &content));
    const char *quoted = prefix_quote(prefix, destination);
    struct error *error =
        prefix->passes_input
            ? prefix_run(prefix, arena_format(&prefix->drive->arena, "cat >%s", quoted),
                         buffer_bytes(&content))
            : upload_as_arguments(prefix, buffer_bytes(&content), quoted);
    return error_wrap(error, "cannot copy %s to %s on the target", source, destination);
}
