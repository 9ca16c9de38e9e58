/* What a listing says of one instruction. */
#include "postproc/annotate/listing.h"

void listing_append_text(struct listings *listings, const struct listing *listing,
                         uint32_t instruction, struct buffer *text)
{
    const struct code_source *source = &listing->source;
    routine_append_text(&listing->routine, source->disassembler, instruction, text);
    disassemble_name_target(&listing->routine.instructions.items[instruction], source->syms,
                            source->time, &listings->names, text);
}

struct tally **listings_weigh(const struct listings *listings, uint32_t event)
{
    struct tally **tallies = must_calloc(listings->all.count + 1, sizeof(void *));
    for (size_t i = 0; i < listings->all.count; i++)
        tallies[i] =
            must_calloc(listings->all.items[i]->routine.instructions.count, sizeof **tallies);
    vector_each (location, aggregate_rows(listings->by_location)) {
        struct listing_place place = listings->places[*location];
        if (place.listing < listings->all.count)
            tally_add(&tallies[place.listing][place.instruction],
                      aggregate_self(listings->by_location, *location)[event]);
    }
    return tallies;
}

void listing_find_frames(struct listings *listings, const struct listing *listing,
                         uint32_t instruction, struct listing_frames *frames)
{
    uint64_t address = listing->routine.instructions.items[instruction].address;
    struct syms_lines *lines = &frames->lines;
    if (frames->chain.count && lines->start <= address && address < lines->end)
        return;
    frames->chain.count = 0;
    if (!syms_find_lines(listing->source.syms, address, listing->source.time, lines))
        return;
    vector_each (frame, &lines->frames) {
        bool holds = frame == vector_last(&lines->frames);
        if (!holds && listings->selection->profile->naming.no_inline)
            continue;
        const char *function =
            holds ? listings->selection->profile->functions.items[listing->function].name
                  : names_function(&listings->names, frame->name);
        vector_push(&frames->chain,
                    (struct listing_frame){function, names_plain(&listings->names, frame->path),
                                           frame->line});
    }
}

void listing_frames_free(struct listing_frames *frames)
{
    vector_free(&frames->chain);
    vector_free(&frames->lines.frames);
}
