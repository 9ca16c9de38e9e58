#include "collect/track/code_pages.h"

#include "collect/output/trace_output.h"
#include "common/base/hash.h"
#include "common/base/report.h"

enum {
    BLOCK_SIZE = CODE_PAGE_SIZE / CODE_PAGE_BLOCKS,
    INSTRUCTION_MAX = 16,
    /* Past this the pages are forgotten, and saved again as they are sampled. */
    PAGES_MAX = 8192,
};

void code_pages_free(struct code_pages *pages)
{
    map_free(&pages->index);
    vector_free(&pages->pages);
}

static struct code_page *page_at(struct code_pages *pages, uint64_t start, uint32_t round)
{
    if (pages->pages.count == PAGES_MAX) {
        map_clear(&pages->index);
        pages->pages.count = 0;
    }
    uint32_t at = map_intern(&pages->index, start, 0, (uint32_t)pages->pages.count);
    if (at == pages->pages.count)
        vector_push(&pages->pages, (struct code_page){.round = round - 1});
    return &pages->pages.items[at];
}

static struct error *visit_address(struct code_pages *pages, const struct code_visit *visit,
                                   uint64_t address, struct process_memory *memory,
                                   struct trace_output *output)
{
    uint64_t start = address - address % CODE_PAGE_SIZE;
    unsigned block = 1u << (address % CODE_PAGE_SIZE / BLOCK_SIZE);
    struct code_page *page = page_at(pages, start, visit->round);
    if (page->round == visit->round && !(page->stale & block))
        return NULL;
    page->round = visit->round;
    page->stale = 0;

    uint8_t bytes[CODE_PAGE_SIZE];
    if (!process_memory_read(memory, visit->pid, start, bytes, sizeof bytes)) {
        if (memory->refused && !page->saved)
            trace_output_warn(output, "some generated code was not saved: reading a process's "
                                      "memory needs the right to ptrace it");
        return NULL;
    }
    uint32_t hashes[CODE_PAGE_BLOCKS];
    for (unsigned i = 0; i < CODE_PAGE_BLOCKS; i++) {
        hashes[i] = (uint32_t)hash_bytes(bytes + i * BLOCK_SIZE, BLOCK_SIZE, 0);
        if (!page->saved || hashes[i] != page->hashes[i])
            page->stale |= 1u << i;
    }
    if (!(page->stale & block))
        return NULL;
    /* The old code may have run until just now. */
    uint64_t doubt_until = page->saved && visit->timed ? monotonic_ns() / 1000 : 0;
    page->stale = 0;
    page->saved = true;
    memcpy(page->hashes, hashes, sizeof hashes);
    struct trc_page version = {
        *visit->module, visit->time, start, {bytes, sizeof bytes}, doubt_until};
    if (!trace_output_may_attach(output, sizeof bytes, "some generated code"))
        return NULL;
    return trace_output_add_page(output, &version);
}

struct error *code_pages_visit(struct code_pages *pages, const struct code_visit *visit,
                               struct process_memory *memory, struct trace_output *output)
{
    TRY(visit_address(pages, visit, visit->address, memory, output));
    uint64_t last = visit->address + INSTRUCTION_MAX - 1;
    if (last / BLOCK_SIZE == visit->address / BLOCK_SIZE || last >= visit->mapping_end)
        return NULL;
    return visit_address(pages, visit, last, memory, output);
}
