#include "collect/wait/kernel_frames.h"

#include <stdio.h>
#include <unistd.h>

#include "collect/proc/task.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/target/kallsyms.h"

#define STACK_TEXT_MAX 4096

void kernel_frames_free(struct kernel_frames *frames)
{
    vector_free(&frames->symbols);
}

static uint32_t hash_of(struct bytes name)
{
    return (uint32_t)hash_bytes(name.data, name.size, 0);
}

static int compare_hashes(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    return COMPARE(a->hash, b->hash);
}

/* A symbol's size is the distance to the next, as the kernel has it. */
static void add_symbol(struct kernel_frames *frames, const struct kallsyms_symbol *symbol)
{
    struct kernel_symbol *known = frames->symbols.items;
    for (size_t i = frames->symbols.count; i-- > 0 && !known[i].size;)
        if (known[i].address != symbol->address)
            known[i].size = (uint32_t)(symbol->address - known[i].address);
    bool is_padding = symbol->name.size > 6 && !memcmp(symbol->name.data, "__pfx_", 6);
    if (!is_padding && symbol->address && strchr("tTwW", symbol->type))
        vector_push(&frames->symbols,
                    (struct kernel_symbol){hash_of(symbol->name), 0, symbol->address});
}

void kernel_frames_prepare(struct kernel_frames *frames)
{
    char line[1024];
    AUTO_CLOSE int own = task_open(getpid(), 0, "stack");
    FILE *list = own >= 0 && read(own, line, 1) >= 0 ? fopen("/proc/kallsyms", "re") : NULL;
    if (!list)
        return;
    struct kallsyms_symbol symbol;
    while (fgets(line, sizeof line, list))
        if (kallsyms_parse_line((struct bytes){(uint8_t *)line, strcspn(line, "\n")}, &symbol))
            add_symbol(frames, &symbol);
    fclose(list);
    vector_sort(&frames->symbols, compare_hashes);
}

/* Of "[<0>] NAME+0xOFFSET/0xSIZE", or 0. */
static uint64_t address_of(const struct kernel_frames *frames, struct bytes line)
{
    text_take_word(&line);
    struct bytes place = text_take_word(&line);
    const char *plus = place.size ? memchr(place.data, '+', place.size) : NULL;
    if (!plus)
        return 0;
    char *slash;
    uint64_t offset = strtoull(plus + 1, &slash, 16), found = 0;
    uint64_t size = *slash == '/' ? strtoull(slash + 1, NULL, 16) : 0;
    struct kernel_symbol key = {
        hash_of((struct bytes){place.data, (size_t)(plus - (const char *)place.data)})};
    const struct kernel_symbol *all = frames->symbols.items, *end = all + frames->symbols.count;
    const struct kernel_symbol *first =
        bsearch(&key, all, frames->symbols.count, sizeof key, compare_hashes);
    while (first && first > all && first[-1].hash == key.hash)
        first--;
    /* The symbols of modules are in no order, so their sizes count only between namesakes. */
    bool is_alone = first && (first + 1 == end || first[1].hash != key.hash);
    for (const struct kernel_symbol *each = first; each && each < end && each->hash == key.hash;
         each++) {
        if (!is_alone && each->size != size)
            continue;
        if (found)
            return 0;
        found = each->address + offset;
    }
    return found;
}

void kernel_frames_read(const struct kernel_frames *frames, uint32_t pid, uint32_t tid,
                        u64_vector *chain)
{
    char text[STACK_TEXT_MAX];
    if (!frames->symbols.count)
        return;
    AUTO_CLOSE int fd = task_open((pid_t)pid, (pid_t)tid, "stack");
    task_read_text(fd, text, sizeof text);
    size_t before = chain->count;
    struct text_lines lines = text_lines_over(text_bytes(text));
    for (struct bytes line; text_next_line(&lines, &line);) {
        vector_push(chain, address_of(frames, line));
        if (!*vector_last(chain)) {
            chain->count = before;
            return;
        }
    }
}
