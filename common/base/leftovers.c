#include "common/base/leftovers.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    SLOTS = 34 /* one for each worker, and two to spare */
};

/* A handler may read these at any moment, so they are never freed. */
static struct {
    volatile sig_atomic_t owner; /* a pid, so that a forked child removes nothing; or 0 */
    char path[PATH_MAX];
} slots[SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const int FATAL[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ, SIGXCPU};

static void remove_and_die(int number)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (slots[i].owner == getpid())
            unlink(slots[i].path);
    signal(number, SIG_DFL);
    raise(number);
}

int leftovers_create(char *pattern)
{
    struct sigaction action = {.sa_handler = remove_and_die}, present;
    sigset_t mask;
    sigfillset(&action.sa_mask);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, &mask);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(FATAL); i++)
        if (!sigaction(FATAL[i], NULL, &present) && present.sa_handler == SIG_DFL)
            sigaction(FATAL[i], &action, NULL);
    int fd = mkostemp(pattern, O_CLOEXEC);
    size_t vacant = 0, size = strlen(pattern) + 1;
    while (vacant < SLOTS && slots[vacant].owner)
        vacant++;
    if (fd >= 0 && vacant < SLOTS && size <= PATH_MAX) {
        memcpy(slots[vacant].path, pattern, size);
        slots[vacant].owner = getpid();
    }
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return fd;
}

void leftovers_forget(const char *path)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < SLOTS; i++)
        if (slots[i].owner && !strcmp(slots[i].path, path))
            slots[i].owner = 0;
    pthread_mutex_unlock(&lock);
}
