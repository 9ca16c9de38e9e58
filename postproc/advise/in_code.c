/* Findings that the machine code shows: scalar loops, division, spinning and unoptimised builds. */
#include "common/base/text.h"
#include "postproc/advise/findings.h"
#include "postproc/annotate/loop_work.h"
#include "postproc/profile/own_code.h"
#include "postproc/remarks/remarks.h"
#include "postproc/select/parallel.h"

/* Percent of the time. */
#define WORTH_DECODING 0.5
#define WORTH_CHANGING 5

/* Optimised code that is short of registers stays well under this share of its instructions. */
#define FRAME_SHARE_MIN 0.4
#define FRAME_ACCESSES_MIN 8
#define SPIN_INSTRUCTIONS_MAX 32
/* A loop with fewer than one arithmetic instruction in this many is about something else. */
#define ARITHMETIC_RARITY 10
/* A sample lands on what follows a slow instruction. */
#define SKID 2

enum optimisation {
    OPTIMISATION_UNKNOWN,
    OPTIMISATION_OFF,
    OPTIMISATION_ON,
};

/* The hot functions of one module that were built without optimisation. */
struct slow_build {
    struct tally stake;
    uint64_t heaviest_weight;
    uint32_t heaviest;
    size_t functions;
    const char *sign;
};

struct survey {
    struct findings *findings;
    struct listings listings;
    struct tally *by_function;      /* self, by holder */
    enum optimisation *stated;      /* likewise */
    uint32_t *hottest;              /* likewise, a location */
    struct slow_build *slow_builds; /* by module */
};

/* One listing. */
struct subject {
    const struct listing *listing;
    const struct tally *tallies;
    const struct work *works;
    const struct loop_source *sources;
    const struct loop_work *loops;
};

/* gcc records its options unless told not to, and clang when told to. */
static enum optimisation optimisation_in(const char *producer)
{
    const char *level = NULL;
    if (!producer || text_starts_with(producer, "GNU AS"))
        return OPTIMISATION_UNKNOWN;
    if (text_starts_with(producer, "Go cmd/compile"))
        return strstr(producer, " -N") ? OPTIMISATION_OFF : OPTIMISATION_ON;
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    if (level)
        return *level == '0' ? OPTIMISATION_OFF : OPTIMISATION_ON;
    return strstr(producer, " -g") ? OPTIMISATION_OFF : OPTIMISATION_UNKNOWN;
}

static struct tally self_of(const struct survey *survey, const struct aggregate *counts,
                            uint32_t location)
{
    return aggregate_self(counts, location)[survey->findings->event];
}

static void weigh_functions(struct survey *survey, u32_vector *hot)
{
    const struct selection *selection = survey->findings->selection;
    const struct profile *profile = selection->profile;
    AUTO(aggregate) struct aggregate *counts = location_aggregate(selection);
    vector_each (location, aggregate_rows(counts)) {
        uint32_t holder = location_holder(profile, *location);
        struct tally self = self_of(survey, counts, *location);
        if (!survey->by_function[holder].samples ||
            self.weight > self_of(survey, counts, survey->hottest[holder]).weight)
            survey->hottest[holder] = *location;
        tally_add(&survey->by_function[holder], self);
    }
    struct syms_lines lines = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_location *location = &profile->locations.items[survey->hottest[i]];
        if (!survey->by_function[i].samples)
            continue;
        const struct profile_module *module = &profile->modules.items[location->module];
        if (module->info.kind != MODULE_USER && module->info.kind != MODULE_SHARED)
            continue;
        if (own_code_has_module(module) && location->has_address &&
            syms_find_lines(&module->syms, profile_code_address(location), location->time, &lines))
            survey->stated[i] = optimisation_in(lines.producer);
        if (findings_percent(survey->findings, survey->by_function[i]) >= WORTH_DECODING)
            vector_push(hot, i);
    }
    vector_free(&lines.frames);
}

static void add_to_slow_build(struct survey *survey, uint32_t function, const char *sign)
{
    const struct profile *profile = survey->findings->selection->profile;
    uint32_t module = profile->modules.items[profile->functions.items[function].module].code;
    struct slow_build *build = &survey->slow_builds[module];
    struct tally tally = survey->by_function[function];
    tally_add(&build->stake, tally);
    build->functions++;
    if (tally.weight > build->heaviest_weight)
        *build = (struct slow_build){build->stake, tally.weight, function, build->functions, sign};
}

static void look_for_frame_traffic(struct survey *survey, const struct subject *subject)
{
    const struct listing *listing = subject->listing;
    const struct profile *profile = survey->findings->selection->profile;
    size_t count = listing->routine.instructions.count, accesses = 0, vectors = 0;
    for (size_t i = 0; i < count; i++) {
        accesses += (subject->works[i].traits & WORK_FRAME) != 0;
        vectors += subject->works[i].traits & WORK_ARITHMETIC && subject->works[i].bits;
    }
    /* 32-bit x86 keeps its arguments and much else there at any level. */
    if (survey->stated[listing->function] || listing->source.module.bits != 64 || vectors ||
        !own_code_has_module(&profile->modules.items[listing->module]) ||
        accesses < FRAME_ACCESSES_MIN || (double)accesses < FRAME_SHARE_MIN * (double)count)
        return;
    add_to_slow_build(
        survey, listing->function,
        findings_text(survey->findings,
                      "%zu of the %zu instructions of the hottest go to its stack frame", accesses,
                      count));
    survey->stated[listing->function] = OPTIMISATION_OFF;
}

static void report_slow_builds(struct survey *survey)
{
    struct findings *findings = survey->findings;
    const struct profile *profile = findings->selection->profile;
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct slow_build *build = &survey->slow_builds[i];
        if (!findings_matter(findings, build->stake, WORTH_CHANGING))
            continue;
        struct finding finding = finding_at(findings, "unoptimised", build->stake, build->heaviest);
        const struct profile_location *location =
            &profile->locations.items[survey->hottest[build->heaviest]];
        const struct profile_frame *frame =
            &profile_frames(profile, location)[location->frame_count - 1];
        finding.path = frame->path ? frame->path : finding.path;
        finding.line = frame->line;
        finding.headline = "code built without optimisation";
        finding.evidence = findings_text(
            findings, "%.0f%% of the time is in %zu function%s of %s that %s not optimised: %s.",
            finding.percent, build->functions, build->functions == 1 ? "" : "s",
            profile->modules.items[i].name, build->functions == 1 ? "is" : "are", build->sign);
        finding.remedy =
            "Build with -O2, or in release mode, and profile again before changing anything else.";
        vector_push(&findings->all, finding);
    }
}

static struct finding finding_at_loop(const struct findings *findings, const char *word,
                                      struct tally stake, const struct subject *subject,
                                      uint32_t loop)
{
    struct finding finding = finding_at(findings, word, stake, subject->listing->function);
    const struct loop_source *source = &subject->sources[loop];
    finding.name = source->function;
    finding.path = source->path ? source->path : finding.path;
    finding.line = source->line;
    return finding;
}

static const char *remedy_for_scalar(const struct findings *findings, const struct subject *subject,
                                     uint32_t loop)
{
    const struct loop_source *source = &subject->sources[loop];
    const struct loop_work *work = &subject->loops[loop];
    AUTO_VECTOR string_vector said = {0};
    if (work->version != VERSION_ONLY)
        return "Its vector version is hardly used. Mark the pointers restrict if they never "
               "overlap, and make the longest loop the innermost.";
    if (findings->settings->remarks && source->path)
        remarks_find(findings->settings->remarks, source->path, source->line, false, &said);
    if (said.count)
        return findings_text(findings, "Remove what stopped the compiler: \"%s\".", said.items[0]);
    if (work->calls)
        return "Move the call out of the loop, or let it be inlined; for sqrt and its kin, build "
               "with -fno-math-errno.";
    return "Build with -O3 and -march for the target, and -ffast-math if sums may be reordered. If "
           "it stays scalar, --remarks shows the compiler's reason.";
}

/* The samples of a loop's own instructions: all, those of blocks with arithmetic, and at divisions.
 */
struct loop_weights {
    struct tally all, computing, dividing;
    uint32_t division; /* the heaviest instruction of that kind */
    uint64_t division_weight;
};

static void weigh_block(const struct subject *subject, uint32_t first, uint32_t end,
                        struct loop_weights *weights)
{
    struct tally sum = {0};
    bool computes = false;
    for (uint32_t i = first, counted = first; i < end; i++) {
        tally_add(&sum, subject->tallies[i]);
        computes |= subject->works[i].flops != 0;
        if (!(subject->works[i].traits & WORK_DIVISION))
            continue;
        struct tally at = {0};
        for (counted = MAX_OF(counted, i); counted < MIN_OF(end, i + 1 + SKID); counted++)
            tally_add(&at, subject->tallies[counted]);
        tally_add(&weights->dividing, at);
        if (at.weight > weights->division_weight) {
            weights->division = i;
            weights->division_weight = at.weight;
        }
    }
    tally_add(&weights->all, sum);
    if (computes)
        tally_add(&weights->computing, sum);
}

static void report_division(struct survey *survey, const struct subject *subject, uint32_t loop,
                            const struct loop_weights *weights)
{
    struct findings *findings = survey->findings;
    struct finding finding =
        finding_at_loop(findings, "division", weights->dividing, subject, loop);
    AUTO_BUFFER struct buffer text = {0};
    AUTO_LISTING_FRAMES struct listing_frames frames = {0};
    listing_append_text(&survey->listings, subject->listing, weights->division, &text);
    listing_find_frames(&survey->listings, subject->listing, weights->division, &frames);
    vector_each (frame, &frames.chain)
        if (frame->function == finding.name && frame->path == finding.path && frame->line)
            finding.line = frame->line;
    const char *instruction = buffer_text(&text);
    bool is_root = strstr(instruction, "sqrt");
    finding.headline = is_root ? "square roots in a loop" : "division in a loop";
    finding.evidence = findings_text(
        findings,
        "%.0f%% of the time is at the loop's divisions and square roots, most of it at `%s`.",
        finding.percent, instruction);
    finding.remedy =
        is_root ? "Compare squares where that is enough, or take one reciprocal root and multiply "
                  "by it."
        : subject->works[weights->division].flops
            ? "Divide once, and multiply by the reciprocal; -freciprocal-math lets the compiler do "
              "so."
            : "Make the divisor a constant or a power of two, or keep a counter that wraps.";
    vector_push(&findings->all, finding);
}

static void report_loop(struct survey *survey, const struct subject *subject, uint32_t loop,
                        const struct loop_weights *weights)
{
    struct findings *findings = survey->findings;
    const struct profile *profile = findings->selection->profile;
    const struct loop_work *work = &subject->loops[loop];
    uint32_t holder = subject->listing->function;
    if (!work->is_known || !findings_matter(findings, weights->all, WORTH_CHANGING))
        return;
    if ((work->polls || work->pauses) && work->instructions <= SPIN_INSTRUCTIONS_MAX &&
        !parallel_role_of(profile, holder) &&
        !strstr(profile->functions.items[holder].label, "pthread_spin")) {
        struct finding finding = finding_at_loop(findings, "spinning", weights->all, subject, loop);
        finding.headline = "spinning";
        finding.evidence =
            findings_text(findings, "%.0f%% of the time is in a loop of %u instructions that %s.",
                          finding.percent, work->instructions,
                          work->polls ? "only reads the same memory again" : "pauses on each pass");
        finding.remedy =
            "Wait on a condition variable or a futex, or spin only briefly before doing so.";
        vector_push(&findings->all, finding);
        return;
    }
    if (!own_code_has_module(&profile->modules.items[subject->listing->module]) ||
        survey->stated[holder] == OPTIMISATION_OFF)
        return;
    if (findings_matter(findings, weights->dividing, WORTH_CHANGING))
        report_division(survey, subject, loop, weights);
    if (work->vector_bits || work->has_inner_loop ||
        work->arithmetic * ARITHMETIC_RARITY < work->instructions ||
        !findings_matter(findings, weights->computing, WORTH_CHANGING))
        return;
    struct finding finding =
        finding_at_loop(findings, "scalar-loop", weights->computing, subject, loop);
    finding.headline = "a scalar floating-point loop";
    finding.evidence = findings_text(findings,
                                     "%.0f%% of the time is in a loop with %u floating-point "
                                     "operation%s a pass, on one value at a time.",
                                     finding.percent, work->flops, work->flops == 1 ? "" : "s");
    finding.remedy = remedy_for_scalar(findings, subject, loop);
    vector_push(&findings->all, finding);
}

static void look_at(struct survey *survey, const struct listing *listing,
                    const struct tally *tallies)
{
    AUTO_FREE struct work *works = listing_works(listing);
    AUTO_FREE struct loop_source *sources = loop_sources_find(&survey->listings, listing);
    AUTO_FREE struct loop_work *loops = loop_works_find(listing, sources, works);
    AUTO_FREE struct loop_weights *weights =
        must_calloc(listing->nest.loops.count + 1, sizeof *weights);
    struct subject subject = {listing, tallies, works, sources, loops};
    look_for_frame_traffic(survey, &subject);
    const uint32_t *starts = listing->graph.block_starts.items;
    for (size_t block = 0; block < listing->graph.block_count; block++)
        if (listing->nest.innermost.items[block] != LOOP_NONE)
            weigh_block(&subject, starts[block], starts[block + 1],
                        &weights[listing->nest.innermost.items[block]]);
    for (uint32_t loop = 0; loop < listing->nest.loops.count; loop++)
        report_loop(survey, &subject, loop, &weights[loop]);
}

void find_in_code(struct findings *findings)
{
    const struct profile *profile = findings->selection->profile;
    size_t count = profile->functions.count + 1;
    AUTO_FREE struct tally *by_function = must_calloc(count, sizeof *by_function);
    AUTO_FREE enum optimisation *stated = must_calloc(count, sizeof *stated);
    AUTO_FREE uint32_t *hottest = must_calloc(count, sizeof *hottest);
    AUTO_FREE struct slow_build *builds = must_calloc(profile->modules.count, sizeof *builds);
    AUTO_VECTOR u32_vector hot = {0};
    AUTO_WARNINGS struct warnings unwanted = {0};
    struct survey survey = {findings, {0}, by_function, stated, hottest, builds};
    weigh_functions(&survey, &hot);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (stated[i] == OPTIMISATION_OFF)
            add_to_slow_build(&survey, i, "the compiler's recorded options say so");
    listings_build(findings->selection, &unwanted, &hot, &survey.listings);
    AUTO_FREE struct tally **tallies = listings_weigh(&survey.listings, findings->event);
    for (size_t i = 0; i < survey.listings.all.count; i++) {
        look_at(&survey, survey.listings.all.items[i], tallies[i]);
        free(tallies[i]);
    }
    report_slow_builds(&survey);
    listings_free(&survey.listings);
}
