/* Findings that the names on the stacks show: the allocator, page faults, spinning and locks. */
#include "common/base/text.h"
#include "postproc/advise/findings.h"
#include "postproc/profile/own_code.h"
#include "postproc/select/parallel.h"
#include "postproc/select/waits.h"

/* Percent. */
#define WORTH_CHANGING 10

struct culprit {
    const char *word, *headline, *where, *remedy;
    const char *const *names, *const *starts, *const *modules;
};

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NONE ((const char *const[]){NULL})

static const struct culprit culprits[] = {
    {"allocator", "time in the allocator", "allocating and freeing memory",
     "Reuse the objects or reserve room ahead; --heap shows who allocates most.",
     LIST("malloc", "free", "cfree", "calloc", "realloc", "memalign", "posix_memalign",
          "aligned_alloc", "malloc_consolidate", "unlink_chunk", "sysmalloc", "alloc_perturb",
          "checked_request2size"),
     LIST("_int_malloc", "_int_free", "_int_realloc", "tcache_", "__libc_malloc", "__libc_free",
          "__libc_calloc", "__libc_realloc", "__GI___libc_malloc", "__GI___libc_free",
          "__GI___libc_realloc", "operator new", "operator delete", "runtime.mallocgc"),
     LIST("libjemalloc", "libtcmalloc", "libmimalloc")},
    {"page-faults", "time in page faults", "the kernel's handling of page faults",
     "Keep and reuse large buffers instead of mapping them anew, or use huge pages.",
     LIST("asm_exc_page_fault", "exc_page_fault", "page_fault", "do_page_fault",
          "do_user_addr_fault", "do_mem_abort", "do_DataAbort", "handle_mm_fault",
          "__handle_mm_fault", "do_anonymous_page", "do_wp_page", "do_fault", "filemap_map_pages"),
     LIST("clear_page", "clear_huge_page"), NONE},
    {"spinning", "spinning", "spin locks and sched_yield",
     "Use a mutex or a condition variable, which sleep, or run no more threads than there are "
     "CPUs.",
     LIST("pthread_spin_lock", "__pthread_spin_lock", "sched_yield", "__sched_yield",
          "__GI___sched_yield", "native_queued_spin_lock_slowpath", "queued_spin_lock_slowpath"),
     NONE, NONE},
    {"lock", "time on contended locks", "going to sleep on mutexes and waking their waiters",
     "Record with --wall, which names the lock and the function that holds it.", NONE,
     LIST("__lll_lock_wait", "__lll_lock_wake", "__GI___lll_lock_wa"), NONE},
};

/* In the order of `culprits`, from 1. */
enum {
    CULPRIT_NONE,
    CULPRIT_FAULTS = 2,
    CULPRIT_LOCK = 4,
    CULPRITS = COUNT_OF(culprits) + 1,
};

static uint8_t culprit_of(const struct profile *profile, const struct profile_function *function)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    const char *name = function->name ? function->name : "";
    for (unsigned i = 1; i < CULPRITS; i++) {
        const struct culprit *culprit = &culprits[i - 1];
        if (i == CULPRIT_FAULTS && module->info.kind != MODULE_KERNEL)
            continue;
        for (const char *const *known = culprit->names; *known; known++)
            if (!strcmp(*known, name))
                return (uint8_t)i;
        if (text_starts_with_any(name, culprit->starts) ||
            text_starts_with_any(module->name, culprit->modules))
            return (uint8_t)i;
    }
    return CULPRIT_NONE;
}

/* What a stack is doing, and the innermost of the user's frames above that. */
struct blame {
    uint32_t frame; /* an index into the profile's, or PROFILE_NONE */
    uint8_t culprit;
    bool is_parallel;
};

static struct blame *blame_stacks(const struct profile *profile)
{
    struct blame *blames = must_calloc(profile->stacks.count, sizeof *blames);
    AUTO_FREE struct blame *of_function =
        must_calloc(profile->functions.count + 1, sizeof *of_function);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        of_function[i] = (struct blame){own_code_has_function(profile, i),
                                        culprit_of(profile, &profile->functions.items[i]),
                                        parallel_role_of(profile, i) != PARALLEL_NONE};
    blames[PROFILE_STACK_ROOT].frame = blames[PROFILE_STACK_CUT].frame = PROFILE_NONE;
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[i].location];
        struct blame blame = blames[profile->stacks.items[i].parent];
        for (uint32_t frame = location->first_frame + location->frame_count;
             frame-- > location->first_frame;) {
            struct blame own = of_function[profile->frames.items[frame].function];
            blame.is_parallel |= own.is_parallel;
            if (own.culprit && (!blame.culprit || own.culprit == CULPRIT_FAULTS))
                blame.culprit = own.culprit;
            else if (own.frame && !blame.culprit)
                blame = (struct blame){frame};
        }
        blames[i] = blame;
    }
    return blames;
}

static void place_at_frame(const struct findings *findings, uint32_t index, struct finding *finding)
{
    const struct profile *profile = findings->selection->profile;
    if (index == PROFILE_NONE)
        return;
    const struct profile_frame *frame = &profile->frames.items[index];
    finding->function = frame->function;
    finding->name = profile->functions.items[frame->function].name;
    finding->path = frame->path;
    finding->line = frame->line;
}

static void report_culprit(struct findings *findings, const struct blame *blames, uint8_t which)
{
    const struct profile *profile = findings->selection->profile;
    const struct call_tree *tree = &findings->selection->tree;
    const struct culprit *culprit = &culprits[which - 1];
    AUTO_MAP struct map lines = {0};
    AUTO_VECTOR u64_vector weights = {0};
    struct tally stake = {0};
    uint64_t most = 0;
    uint32_t heaviest = PROFILE_NONE;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        struct blame blame = blames[tree->nodes.items[node].stack];
        if (blame.culprit != which || blame.is_parallel)
            continue;
        struct tally self = call_tree_self(tree, node, findings->event);
        tally_add(&stake, self);
        if (blame.frame == PROFILE_NONE)
            continue;
        const struct profile_frame *frame = &profile->frames.items[blame.frame];
        uint32_t line = map_intern(&lines, frame->function, frame->line, (uint32_t)weights.count);
        vector_resize(&weights, MAX_OF(weights.count, (size_t)line + 1));
        if ((weights.items[line] += self.weight) > most) {
            most = weights.items[line];
            heaviest = blame.frame;
        }
    }
    if (!findings_matter(findings, stake, WORTH_CHANGING))
        return;
    struct finding finding = finding_at(findings, culprit->word, stake, PROFILE_NONE);
    place_at_frame(findings, heaviest, &finding);
    finding.headline = culprit->headline;
    finding.remedy =
        profile->has_stacks
            ? culprit->remedy
            : findings_text(findings, "%s Record with -g to see where.", culprit->remedy);
    finding.evidence = findings_text(
        findings,
        most ? "%.0f%% of the time goes to %s, and %.0f%% from this place alone."
             : "%.0f%% of the time goes to %s.",
        finding.percent, culprit->where, findings_percent(findings, (struct tally){0, most}));
    vector_push(&findings->all, finding);
}

/* The rows are heaviest first, so the first of a lock stands for its others. */
static void report_locks(struct findings *findings, const struct blame *blames,
                         const struct wait_summary *waits)
{
    const struct selection *selection = findings->selection;
    const struct profile *profile = selection->profile;
    double at_work = (double)selection->events[findings->event].total.weight;
    AUTO_STRING_POOL struct string_pool objects = {0};
    AUTO_VECTOR VECTOR(struct wait_row) locks = {0};
    for (size_t i = 0; i < TRC_REASONS; i++)
        at_work += (double)waits->by_reason[i];
    vector_each (row, &waits->rows) {
        bool is_mutex =
            row->holder != PROFILE_NONE || text_equal(row->object, "GIL") ||
            (row->call && (strstr(row->call, "lock") && !strstr(row->call, "clockwait")));
        uint32_t number = row->reason == TRC_REASON_LOCK && !row->is_idle && is_mutex
                              ? string_pool_add(&objects, row->object)
                              : 0;
        if (number > locks.count)
            vector_push(&locks, *row);
        else if (number && locks.items)
            tally_add(&locks.items[number - 1].time, row->time);
    }
    vector_each (lock, &locks) {
        struct finding finding = finding_at(findings, "lock", lock->time, lock->function);
        finding.event = profile_event_of_kind(profile, EVENT_KIND_WAIT);
        finding.percent = 100 * (double)lock->time.weight / at_work;
        if (finding.percent < WORTH_CHANGING || !findings_matter(findings, lock->time, 0))
            continue;
        place_at_frame(findings, blames[lock->stack].frame, &finding);
        bool is_gil = !strcmp(lock->object, "GIL");
        const char *holder =
            lock->holder == PROFILE_NONE ? NULL : profile->functions.items[lock->holder].label;
        finding.headline = findings_text(findings, "waiting for %s", lock->object);
        finding.evidence = findings_text(
            findings, "Threads spend %.0f%% of their time at work, %.2f s, waiting for %s%s%s.",
            finding.percent, (double)lock->time.weight / 1e9, lock->object,
            holder ? " while it is held by " : "", holder ? holder : "");
        finding.remedy = is_gil ? "Use processes instead of threads, or move the work into code "
                                  "that releases the GIL."
                                : "Do less while holding it, or split it into several locks.";
        vector_push(&findings->all, finding);
    }
}

void find_in_stacks(struct findings *findings)
{
    AUTO_FREE struct blame *blames = blame_stacks(findings->selection->profile);
    AUTO_WAIT_SUMMARY struct wait_summary waits = waits_summarise(findings->selection);
    for (unsigned i = 1; i < CULPRITS; i++)
        if (i != CULPRIT_LOCK || !waits.rows.count)
            report_culprit(findings, blames, (uint8_t)i);
    report_locks(findings, blames, &waits);
}
