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
