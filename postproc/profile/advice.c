#include "postproc/profile/advice.h"

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "postproc/profile/facts.h"

#define COMMAND_IN_SENTENCE_MAX 240

void advice_append_words(struct buffer *out, const char *words)
{
    AUTO_BUFFER struct buffer shown = {0};
    bool quoted = false;
    for (size_t left = strlen(words), size; left; words += size, left -= size) {
        uint32_t code;
        char character[8] = "";
        size = MAX_OF(text_decode_utf8(words, left, &code), 1);
        memcpy(character, words, size);
        shown.size = 0;
        text_append_printable(&shown, character);
        if (shown.size == size) {
            buffer_append(out, words, size);
            if (!quoted && words[0] == '\\' && words[1] == '\'')
                buffer_put_u8(out, (uint8_t)words[size++]);
            quoted ^= words[0] == '\'';
            continue;
        }
        buffer_append_text(out, quoted ? "'$'" : "$'");
        for (size_t i = 0; i < size; i++)
            buffer_printf(out, "\\%03o", (uint8_t)words[i]);
        buffer_append_text(out, quoted ? "''" : "'");
    }
}

void advice_append_word(struct buffer *out, const char *word)
{
    AUTO_BUFFER struct buffer quoted = {0};
    text_append_shell_word(&quoted, word);
    advice_append_words(out, buffer_text(&quoted));
}

void advice_append_file(struct buffer *out, const char *path)
{
    buffer_append_text(out, path[0] == '-' && path[1] ? "./" : "");
    advice_append_word(out, path);
}

bool advice_append_rerun(struct buffer *out, const struct profile_run *run, const char *options)
{
    const char *head = facts_of_run(run, FACT_INVOCATION);
    const char *tail = facts_of_run(run, FACT_INVOCATION_TAIL);
    if (!head || !tail || (run->facts.rank != TRC_NO_RANK && run->origin))
        return false;
    advice_append_words(out, head);
    buffer_printf(out, "%s%s", *options ? " " : "", options);
    advice_append_words(out, tail);
    return true;
}

void advice_append_again(struct buffer *out, const struct profile_run *run, const char *options)
{
    AUTO_BUFFER struct buffer command = {0};
    buffer_printf(out, "record again with %s", options);
    if (advice_append_rerun(&command, run, options) && command.size <= COMMAND_IN_SENTENCE_MAX)
        buffer_printf(out, ": %s", buffer_text(&command));
}

bool advice_is_remote(const struct profile_run *run)
{
    const char *head = facts_of_run(run, FACT_INVOCATION);
    return head && (strstr(head, " --via") || strstr(head, " '--via="));
}
