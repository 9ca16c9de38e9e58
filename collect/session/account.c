#include "collect/session/account.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "common/base/report.h"
#include "formats/trc/fact_keys.h"

bool account_look(struct account *account)
{
    account->is_gone = !process_usage_read(account->pid, &account->usage);
    if (account->is_gone)
        return false;
    account->has_threads |= account->usage.threads > 1;
    account->is_final |= account->usage.is_zombie;
    /* Another user's zombie shows 0, whatever its status. */
    if (account->usage.is_zombie && !account->has_status &&
        (account->usage.wait_status || account->kind == ACCOUNT_FOLLOWED)) {
        account->has_status = true;
        account->wait_status = account->usage.wait_status;
    }
    return true;
}

void account_read_arguments(struct account *account, size_t limit)
{
    char *arguments = limit ? process_usage_arguments(account->pid, limit) : NULL;
    if (!arguments)
        return;
    free(account->arguments);
    account->arguments = arguments;
    account->arguments_read_at = monotonic_ns();
}

void account_state_status(struct trace_output *output, uint64_t process, int wait_status)
{
    bool killed = WIFSIGNALED(wait_status);
    trace_output_fact(output, process, 0, FACT_EXIT, "%d",
                      killed ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
    if (killed)
        trace_output_fact(output, process, 0, FACT_SIGNAL, "%d", WTERMSIG(wait_status));
}

void account_state(struct account *account, struct trace_output *output, bool with_time)
{
    if (!account->serial)
        return;
    if (with_time && account->is_final && account->has_base &&
        account->usage.own >= account->base) {
        uint64_t used = account->usage.own - account->base;
        trace_output_fact(output, account->serial, 0, FACT_CPU, "%" PRIu64, used);
        if (!account->has_threads)
            trace_output_fact(output, account->serial, account->pid, FACT_CPU, "%" PRIu64, used);
    }
    account->has_status |= process_watch_status(account->watch, &account->wait_status);
    if (account->has_status)
        account_state_status(output, account->serial, account->wait_status);
    if (account->is_gone)
        trace_output_process_gone(output, account->serial);
}
