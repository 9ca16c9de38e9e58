#include "collect/session/ledger.h"

#include <inttypes.h>
#include <unistd.h>

#include "collect/session/account.h"
#include "common/base/map.h"
#include "common/base/report.h"
#include "common/base/string_pool.h"
#include "formats/trc/fact_keys.h"

#define MILLISECOND UINT64_C(1000000)
/* For the processes that may go at any moment without leaving their count to one of the others. */
#define CLOSE_LOOK_INTERVAL (20 * MILLISECOND)
#define LOOK_INTERVAL (1000 * MILLISECOND)
#define UNKNOWN_TASK UINT32_MAX

enum {
    ARGUMENTS_MAX = 4096,
    ARGUMENTS_IN_SIZE_LIMIT = 64,
    WATCHES_MAX = 128,
    SAMPLED_THREADS_MAX = 1 << 16,
    NAMES_SHOWN = 3,
};

/* Running totals. Each of the first two misses some time, so the larger is the better count. */
struct reading {
    uint64_t tree; /* lacks the children that nobody waited for */
    uint64_t own;  /* lacks what a process used after the last look at it */
    uint64_t system, bystanders, unfollowed;
};

struct ledger {
    const struct options *options;
    struct trace_output *output;
    bool stops_exits;
    size_t arguments_limit;

    VECTOR(struct account) accounts;
    struct map by_pid;
    size_t watches;
    struct map sampled; /* from tid to pid */
    struct map base_at; /* from tid to an index of `bases`, for threads that were there before */
    u64_vector bases;
    uint64_t began, close_look_at, look_at;

    struct reading closed; /* of the accounts that are no more */
    struct reading start, counted;
    bool counting, was_paused;
    uint64_t threads, processes, bystanders;
    struct string_pool unfollowed;
};

static struct account *find(const struct ledger *ledger, uint32_t pid)
{
    uint32_t at = map_get(&ledger->by_pid, pid, 0);
    return at == MAP_NONE ? NULL : &ledger->accounts.items[at];
}

/* Other accounts may move. */
static struct account *get(struct ledger *ledger, uint32_t pid, enum account_kind kind)
{
    uint32_t next = (uint32_t)ledger->accounts.count;
    uint32_t at = map_intern(&ledger->by_pid, pid, 0, next);
    if (at == next)
        vector_push(&ledger->accounts, (struct account){.pid = pid, .kind = kind, .watch = -1});
    return &ledger->accounts.items[at];
}

static bool look(struct ledger *ledger, struct account *account)
{
    if (!account_look(account))
        return false;
    uint32_t parent = account->usage.parent;
    account->is_inherited = parent == (uint32_t)getpid() || find(ledger, parent);
    return true;
}

static void watch(struct ledger *ledger, struct account *account)
{
    if (account->watch >= 0 || ledger->watches == WATCHES_MAX)
        return;
    account->watch = process_watch_open(account->pid);
    ledger->watches += account->watch >= 0;
}

static void add_to_reading(struct reading *reading, const struct account *account)
{
    const struct process_usage *usage = &account->usage;
    reading->own += usage->own;
    if (!account->is_gone || !account->is_inherited) {
        reading->tree += usage->own + usage->reaped;
        reading->system += usage->system;
    }
    if (account->kind == ACCOUNT_BYSTANDER)
        reading->bystanders += usage->own;
    else if (account->kind == ACCOUNT_UNFOLLOWED)
        reading->unfollowed += usage->own + usage->reaped;
}

static void state(struct ledger *ledger, struct account *account)
{
    account_state(account, ledger->output, !ledger->was_paused);
    if (account->kind == ACCOUNT_UNFOLLOWED && ledger->unfollowed.strings.count < NAMES_SHOWN)
        string_pool_add(&ledger->unfollowed, account->usage.name);
}

/* The last account takes its place. */
static void close_account(struct ledger *ledger, struct account *account)
{
    uint32_t pid = account->pid;
    account->is_gone = true;
    state(ledger, account);
    add_to_reading(&ledger->closed, account);
    ledger->watches -= account->watch >= 0;
    memory_close_at(&account->watch);
    free(account->arguments);
    *account = ledger->accounts.items[--ledger->accounts.count];
    *map_at(&ledger->by_pid, account->pid, 0) = (uint32_t)(account - ledger->accounts.items);
    map_remove(&ledger->by_pid, pid, 0);
}

/* Their whole life's time passes to their parent when they end, so it must be known beforehand. */
static void add_bystanders(struct ledger *ledger)
{
    AUTO_VECTOR u32_vector pids = {0};
    vector_each (account, &ledger->accounts)
        vector_push(&pids, account->pid);
    size_t known = pids.count;
    process_usage_add_descendants(&pids);
    for (size_t i = known; i < pids.count; i++)
        get(ledger, pids.items[i], ACCOUNT_BYSTANDER);
    ledger->bystanders = MAX_OF(ledger->bystanders, pids.count - known);
}

static struct reading take_reading(struct ledger *ledger)
{
    struct reading reading = ledger->closed;
    if (ledger->options->pids.count)
        add_bystanders(ledger);
    else
        add_to_reading(&reading, &(struct account){.usage = process_usage_of_reaped()});
    vector_each (account, &ledger->accounts)
        look(ledger, account);
    /* A child that was reaped meanwhile must not count both by itself and in its parent. */
    vector_each (account, &ledger->accounts) {
        if (!account->is_gone && account->is_inherited)
            look(ledger, account);
        add_to_reading(&reading, account);
    }
    return reading;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after - MIN_OF(before, after);
}

void ledger_set_counting(struct ledger *ledger, bool on)
{
    if (on == ledger->counting || ledger->options->whole_machine)
        return;
    struct reading now = take_reading(ledger), *start = &ledger->start, *sum = &ledger->counted;
    if (!on) {
        sum->tree += growth(start->tree, now.tree);
        sum->own += growth(start->own, now.own);
        sum->system += growth(start->system, now.system);
        sum->bystanders += growth(start->bystanders, now.bystanders);
        sum->unfollowed += growth(start->unfollowed, now.unfollowed);
    }
    ledger->was_paused |= !on;
    ledger->counting = on;
    *start = now;
}

/* What the process and its threads have used so far is not the recording's. */
static void take_bases(struct ledger *ledger, struct account *account)
{
    uint32_t pid = account->pid;
    account->has_base = look(ledger, account);
    account->base = account->usage.own;
    AUTO_VECTOR u32_vector tids = {0};
    proc_list_threads(pid, &tids);
    vector_each (tid, &tids) {
        *map_at(&ledger->base_at, *tid, 0) = (uint32_t)ledger->bases.count;
        process_usage_of_thread(pid, *tid, vector_add(&ledger->bases));
    }
    ledger->threads += tids.count;
}

static void add_target(struct ledger *ledger, uint32_t pid)
{
    struct account *account = get(ledger, pid, ACCOUNT_FOLLOWED);
    account->is_target = ledger->options->pids.count;
    take_bases(ledger, account);
    ledger->processes++;
}

struct ledger *ledger_new(const struct options *options, struct trace_output *output,
                          uint32_t command, bool stops_exits)
{
    struct ledger *ledger = must_calloc(1, sizeof *ledger);
    *ledger = (struct ledger){options, output, stops_exits, options->no_code ? 0 : ARGUMENTS_MAX,
                              .was_paused = options->paused};
    ledger->began = monotonic_ns();
    if (options->size_limit)
        ledger->arguments_limit =
            MIN_OF(ledger->arguments_limit, options->size_limit / ARGUMENTS_IN_SIZE_LIMIT);
    vector_each (pid, &options->pids)
        add_target(ledger, *pid);
    if (command && !options->pids.count)
        add_target(ledger, command);
    ledger_set_counting(ledger, !options->paused);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    vector_each (account, &ledger->accounts) {
        memory_close_at(&account->watch);
        free(account->arguments);
    }
    vector_free(&ledger->accounts);
    vector_free(&ledger->bases);
    map_free(&ledger->by_pid);
    map_free(&ledger->sampled);
    map_free(&ledger->base_at);
    string_pool_free(&ledger->unfollowed);
    free(ledger);
}

bool ledger_is_news(const struct ledger *ledger, const struct record *sample)
{
    return sample->pid && sample->pid != UNKNOWN_TASK &&
           map_get(&ledger->sampled, sample->tid, 0) == MAP_NONE;
}

void ledger_add_sampled(struct ledger *ledger, const struct record *sample, uint64_t serial)
{
    if (ledger->sampled.count == SAMPLED_THREADS_MAX)
        map_clear(&ledger->sampled);
    *map_at(&ledger->sampled, sample->tid, 0) = sample->pid;
    struct account *account = get(ledger, sample->pid, ACCOUNT_FOLLOWED);
    if (account->serial == serial)
        return;
    account->serial = serial;
    account->kind = ACCOUNT_FOLLOWED;
    watch(ledger, account);
    if (!account->arguments_read_at)
        account_read_arguments(account, ledger->arguments_limit);
    if (account->arguments)
        trace_output_fact(ledger->output, serial, 0, FACT_ARGUMENTS, "%s", account->arguments);
}

static void state_thread(struct ledger *ledger, const struct account *account, uint32_t tid)
{
    uint64_t time;
    uint32_t at = map_get(&ledger->base_at, tid, 0);
    if (account && account->serial && account->has_threads && account->has_base &&
        !(tid == account->pid && account->follows_image) && !ledger->was_paused &&
        process_usage_of_thread(account->pid, tid, &time))
        trace_output_fact(ledger->output, account->serial, tid, FACT_CPU, "%" PRIu64,
                          growth(at == MAP_NONE ? 0 : ledger->bases.items[at], time));
}

static void add_fork(struct ledger *ledger, const struct record *record)
{
    map_remove(&ledger->sampled, record->tid, 0);
    map_remove(&ledger->base_at, record->tid, 0);
    ledger->threads += ledger->counting;
    struct account *account = find(ledger, record->pid);
    if (record->pid == record->fork.parent_pid) {
        if (account)
            account->has_threads = true;
        return;
    }
    if (account && (account->leaving_since || account->is_gone))
        close_account(ledger, account);
    account = get(ledger, record->pid, ACCOUNT_FOLLOWED);
    account->kind = ACCOUNT_FOLLOWED;
    account->has_base = account->is_inherited = true;
    const struct account *parent = find(ledger, record->fork.parent_pid);
    if (parent && parent->arguments && !account->arguments)
        account->arguments = must_strdup(parent->arguments);
    ledger->processes++;
}

static void add_exec(struct ledger *ledger, const struct record *record)
{
    struct account *account = get(ledger, record->pid, ACCOUNT_FOLLOWED);
    account->kind = ACCOUNT_FOLLOWED;
    account->leaving_since = 0;
    if (account->serial) {
        account->has_base &= record->comm.cause == COMM_EXEC;
        /* What was read after this exec is the next program's. */
        if (account->arguments_read_at > record->time)
            trace_output_fact(ledger->output, account->serial, 0, FACT_ARGUMENTS, "%s", "");
        bool found = look(ledger, account);
        struct account image = *account;
        image.is_final = found && !account->usage.is_zombie;
        image.has_status = false;
        image.watch = -1;
        account_state(&image, ledger->output, !ledger->was_paused);
        account->has_base = image.is_final && record->comm.cause == COMM_EXEC;
        account->base = account->usage.own;
        account->follows_image = true;
    }
    account->serial = account->arguments_read_at = 0;
    account->is_final = account->usage.is_zombie;
    free(TAKE(account->arguments));
    map_remove(&ledger->sampled, record->pid, 0);
    account_read_arguments(account, ledger->arguments_limit);
    watch(ledger, account);
}

static void add_exit(struct ledger *ledger, const struct record *record)
{
    struct account *account = find(ledger, record->pid);
    if (map_get(&ledger->sampled, record->tid, 0) != MAP_NONE)
        state_thread(ledger, account, record->tid);
    map_remove(&ledger->sampled, record->tid, 0);
    if (!account || (record->tid != record->pid && !account->leaving_since))
        return;
    account->leaving_since = monotonic_ns();
    bool found = look(ledger, account);
    account->is_final = found || account->usage.is_zombie;
    if (found && !ledger->stops_exits && !account->usage.is_exiting && record->tid == record->pid) {
        account->kind = ACCOUNT_UNFOLLOWED;
        account->is_final = false;
    }
}

void ledger_add(struct ledger *ledger, const struct record *record)
{
    if (record->type == RECORD_FORK)
        add_fork(ledger, record);
    else if (record->type == RECORD_EXIT)
        add_exit(ledger, record);
    else if (record->type == RECORD_COMM && record->pid == record->tid &&
             record->comm.cause != COMM_RENAME)
        add_exec(ledger, record);
}

void ledger_look_at(struct ledger *ledger, uint32_t pid)
{
    struct account *account = find(ledger, pid);
    if (account && look(ledger, account) && account->usage.is_zombie)
        state_thread(ledger, account, pid);
}

void ledger_add_status(struct ledger *ledger, uint32_t pid, int wait_status)
{
    struct account *account = find(ledger, pid);
    if (!account)
        return;
    account->has_status = true;
    account->wait_status = wait_status;
}

void ledger_tend(struct ledger *ledger, uint64_t now)
{
    if (now < ledger->close_look_at)
        return;
    bool all = now >= ledger->look_at;
    /* A bystander's end is not announced, so what it used since the last look may be lost. */
    uint64_t interval = ledger->bystanders ? growth(ledger->began, now) / 32 : LOOK_INTERVAL;
    ledger->look_at = all ? now + MIN_OF(interval, LOOK_INTERVAL) : ledger->look_at;
    for (size_t i = ledger->accounts.count; i-- > 0;) {
        struct account *account = &ledger->accounts.items[i];
        /* Without an exit record, other records about it may be on their way for a while. */
        bool may_close = account->leaving_since || (all && account->is_gone);
        bool is_close = account->kind == ACCOUNT_UNFOLLOWED ||
                        (account->is_target && !account->is_inherited) ||
                        (account->leaving_since && now < account->leaving_since + LOOK_INTERVAL);
        if ((all || is_close) && !look(ledger, account) && may_close)
            close_account(ledger, account);
    }
    /* However many there are, looking takes at most a fiftieth of the time. */
    uint64_t cost = 50 * growth(now, monotonic_ns());
    ledger->close_look_at = now + MAX_OF(CLOSE_LOOK_INTERVAL, all ? 0 : cost);
    ledger->look_at = MAX_OF(ledger->look_at, now + cost);
}

size_t ledger_count_running(struct ledger *ledger, struct buffer *names)
{
    size_t count = 0;
    vector_each (account, &ledger->accounts) {
        if (account->kind != ACCOUNT_FOLLOWED || !look(ledger, account) ||
            account->usage.is_zombie || (account->usage.is_exiting && account->usage.threads == 1))
            continue;
        if (!names)
            return 1;
        if (count < NAMES_SHOWN)
            buffer_printf(names, "%s%s", count ? ", " : "", account->usage.name);
        else if (count == NAMES_SHOWN)
            buffer_append_text(names, ", ...");
        count++;
    }
    return count;
}

static void state_number(const struct ledger *ledger, const char *key, uint64_t number)
{
    if (number)
        trace_output_fact(ledger->output, TRC_FACT_OF_RUN, 0, key, "%" PRIu64, number);
}

static void state_totals(const struct ledger *ledger, uint64_t followed)
{
    const struct reading *counted = &ledger->counted;
    uint64_t used = MAX_OF(counted->tree, counted->own);
    /* A lone command's count is exact, whereas the source's includes what a hypervisor took. */
    if (ledger->processes > 1 || ledger->options->pids.count)
        used = MAX_OF(used, followed + counted->bystanders);
    trace_output_fact(ledger->output, TRC_FACT_OF_RUN, 0, FACT_CPU, "%" PRIu64, used);
    state_number(ledger, FACT_CPU_SYSTEM, counted->system);
    state_number(ledger, FACT_PAUSED, ledger->was_paused);
    state_number(ledger, FACT_THREADS, ledger->threads);
    state_number(ledger, FACT_CHILDREN, ledger->bystanders);
    state_number(ledger, FACT_CPU_CHILDREN, counted->bystanders);
    state_number(ledger, FACT_CPU_UNFOLLOWED, counted->unfollowed);
    AUTO_BUFFER struct buffer names = {0};
    vector_each (name, &ledger->unfollowed.strings)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
    if (names.size)
        trace_output_fact(ledger->output, TRC_FACT_OF_RUN, 0, FACT_UNFOLLOWED, "%s",
                          buffer_text(&names));
}

void ledger_finish(struct ledger *ledger, uint64_t followed)
{
    bool was_paused = ledger->was_paused;
    ledger_set_counting(ledger, false);
    ledger->was_paused = was_paused;
    for (size_t i = 0; i < ledger->sampled.count; i++) {
        const struct map_entry *thread = &ledger->sampled.items[i];
        state_thread(ledger, find(ledger, thread->value), (uint32_t)thread->a);
    }
    vector_each (account, &ledger->accounts) {
        account->is_final |= account->serial && look(ledger, account);
        state(ledger, account);
    }
    if (!ledger->options->whole_machine)
        state_totals(ledger, followed);
}

void ledger_end_interval(struct ledger *ledger, uint64_t followed)
{
    bool was_counting = ledger->counting;
    ledger_finish(ledger, followed);
    /* The reading that ended the interval starts the next, so no time falls between them. */
    ledger->counting = was_counting;
    ledger->was_paused = !was_counting && !ledger->options->whole_machine;
    ledger->counted = (struct reading){0};
    ledger->threads = ledger->bases.count = 0;
    map_clear(&ledger->sampled);
    map_clear(&ledger->base_at);
    vector_each (account, &ledger->accounts) {
        if (account->kind == ACCOUNT_FOLLOWED && !account->is_gone)
            take_bases(ledger, account);
        account->serial = 0;
        account->follows_image = false;
        account->is_final = account->usage.is_zombie;
    }
}
