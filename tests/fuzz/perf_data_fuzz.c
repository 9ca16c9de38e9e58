/* Imports the input as a perf.data file, through the tracker and the unwinder, to /dev/null. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/import/import.h"
#include "common/base/output_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("perf.data", 0);
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", fd);
    struct options options = {.action = ACTION_IMPORT,
                              .perf_data = path,
                              .output = "/dev/null",
                              .save_limit = DEFAULT_SAVE_LIMIT,
                              .quiet = true};
    struct session *session;
    sigset_t mask;
    int status;
    /* A session blocks the signals that the fuzzer needs for its timeouts. */
    sigprocmask(SIG_SETMASK, NULL, &mask);
    if (error_discard(output_write_fd(fd, data, size)) ||
        error_discard(session_new(&options, &session)))
        abort();
    sigprocmask(SIG_SETMASK, &mask, NULL);
    error_discard(session_close(session, import_run(session), &status));
    return 0;
}
