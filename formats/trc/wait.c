#include "formats/trc/wait.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"

#define IDENTITY_BYTES_SHOWN 8

const char *const trc_reason_names[TRC_REASONS] = {
    [TRC_REASON_OTHER] = "other", [TRC_REASON_SLEEP] = "sleep",
    [TRC_REASON_LOCK] = "lock",   [TRC_REASON_POLL] = "poll",
    [TRC_REASON_PIPE] = "pipe",   [TRC_REASON_SOCKET] = "socket",
    [TRC_REASON_DISK] = "disk",   [TRC_REASON_CHILD] = "child",
    [TRC_REASON_FAULT] = "fault", [TRC_REASON_PREEMPTED] = "preempted",
};

enum trc_reason trc_reason_named(const char *name)
{
    for (enum trc_reason reason = TRC_REASON_OTHER; reason < TRC_REASONS; reason++)
        if (text_equal(name, trc_reason_names[reason]))
            return reason;
    return TRC_REASON_OTHER;
}

const char *trc_unseen_name(uint64_t address)
{
    static const char *const names[TRC_UNSEEN_KINDS] = {
        [TRC_UNSEEN_BRIEF] = "[no stack: waits too brief to read]",
        [TRC_UNSEEN_MISSED] = "[no stack: the collector came too late]",
        [TRC_UNSEEN_FORBIDDEN] = "[no stack: not permitted to look]",
        [TRC_UNSEEN_PREEMPTED] = "[no stack: preempted between samples]",
        [TRC_UNSEEN_RUNNING] = "[no stack: in the kernel or between samples]",
    };
    return address - TRC_UNSEEN_BASE < TRC_UNSEEN_KINDS ? names[address - TRC_UNSEEN_BASE] : NULL;
}

/* Returns its length. */
static size_t write_prefix(const struct identity *module, char label[TRC_VARIABLE_LABEL_SIZE])
{
    size_t size = 0;
    for (size_t i = 0; i < MIN_OF(module->size, IDENTITY_BYTES_SHOWN); i++)
        size += (size_t)sprintf(label + size, "%02x", module->bytes[i]);
    label[size] = '+';
    return size + 1;
}

void trc_variable_label(const struct identity *module, uint64_t address,
                        char label[TRC_VARIABLE_LABEL_SIZE])
{
    sprintf(label + write_prefix(module, label), "0x%" PRIx64, address);
}

bool trc_variable_of(const char *label, const struct identity *module, uint64_t *address)
{
    char prefix[TRC_VARIABLE_LABEL_SIZE];
    size_t size = label && module->size ? write_prefix(module, prefix) : 0;
    return size && !strncmp(label, prefix, size) &&
           text_parse_hex(text_bytes(label + size), address);
}
