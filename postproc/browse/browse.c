#include "postproc/browse/browse.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "postproc/browse/draw.h"
#include "postproc/browse/keys.h"
#include "postproc/browse/moves.h"

struct error *browse_check_terminal(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_usage("-i and --live need a terminal; without one, use --view");
    return screen_is_possible()
               ? NULL
               : error_usage(
                     "-i and --live need a terminal that can move its cursor, and TERM names none");
}

static void bring_up_to_date(struct browser *browser)
{
    if (browser->is_stale)
        browser_build(browser);
    moves_settle(browser);
}

static struct error *follow_recording(struct browser *browser)
{
    struct drive_live *live = browser->request->live;
    drive_live_take_news(live);
    bool has_ended = drive_live_has_ended(live);
    browser->shows_recent &= !has_ended;
    AUTO(error) struct error *failure = browser->is_frozen ? NULL : browser_load(browser);
    drive_live_ask_for_more(live);
    return has_ended && !browser->sides[0].profile ? TAKE(failure) : NULL;
}

static struct error *serve(struct browser *browser, int signal_fd, int *signal)
{
    const struct drive_live *live = browser->request->live;
    while (!browser->is_done) {
        bring_up_to_date(browser);
        struct press press = screen_read(&browser->screen);
        if (press.key != PRESS_NONE) {
            keys_press(browser, press);
            continue;
        }
        draw_browser(browser);
        struct pollfd fds[] = {{STDIN_FILENO, POLLIN},
                               {signal_fd, POLLIN},
                               {live ? drive_live_descriptor(live) : -1, POLLIN}};
        struct signalfd_siginfo info;
        if (poll(fds, COUNT_OF(fds), -1) < 0 && errno != EINTR)
            return error_errno(errno, "cannot wait for a key");
        if (fds[1].revents && read(signal_fd, &info, sizeof info) > 0)
            *signal = (int)info.ssi_signo;
        browser->is_done = *signal || fds[0].revents & (POLLHUP | POLLERR | POLLNVAL);
        if (fds[2].revents)
            TRY(follow_recording(browser));
    }
    return NULL;
}

struct error *browse_run(const struct browse_request *request, int *signal)
{
    bool is_code = request->view == &view_source || request->view == &view_asm;
    CLEANUP(browser_free)
    struct browser browser = {
        request,
        .place = {is_code ? LAYOUT_CODE : LAYOUT_VIEW, request->view, request->query, .line = -1,
                  .order = request->settings.order, .inverted = request->settings.inverted,
                  .compares = request->has_base, .pane = request->view == &view_asm,
                  .cursor = {CURSOR_UNSET, CURSOR_UNSET}},
        .is_stale = true, .shows_recent = request->live};
    if (!request->live)
        TRY(browser_load(&browser));
    keys_describe(&browser.keys);

    sigset_t ending, before;
    sigemptyset(&ending);
    for (const int *each = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0}; *each; each++)
        sigaddset(&ending, *each);
    AUTO_CLOSE int signal_fd = signalfd(-1, &ending, SFD_CLOEXEC);
    if (signal_fd < 0)
        return error_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &ending, &before);
    screen_open(&browser.screen, request->colour);
    struct error *failure = serve(&browser, signal_fd, signal);
    screen_close(&browser.screen);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (browser.parting)
        puts(browser.parting);
    return failure;
}
