#include "gensyms/find/servers.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/report.h"
#include "common/base/text.h"

#define LIBRARY "libdebuginfod.so.1"
#define URLS_VARIABLE "DEBUGINFOD_URLS"
#define NOTE_INTERVAL UINT64_C(2000000000)

typedef int progress_function(void *client, long done, long total);
typedef int find_function(void *client, const uint8_t *id, int size, char **path);

struct client_library {
    void *(*begin)(void);
    void (*end)(void *client);
    void (*set_progressfn)(void *client, progress_function *function);
    find_function *find_debuginfo, *find_executable;
    int (*find_source)(void *client, const uint8_t *id, int size, const char *name, char **path);
};

struct servers {
    struct client_library library;
    void *client;
    pthread_mutex_t lock;
    bool quiet, has_warned;
    double seconds;
    uint64_t left, stop_at, note_at; /* nanoseconds */
    const struct server_request *request;
};

/* Older clients give their callback nothing of the caller's. */
static __thread struct servers *asking;

static struct error *load(struct client_library *library)
{
#ifdef HAVE_DLOPEN
    void *handle = dlopen(LIBRARY, RTLD_LAZY);
#define FIND(name) (*(void **)&library->name = dlsym(handle, "debuginfod_" #name))
    if (handle && FIND(begin) && FIND(end) && FIND(set_progressfn) && FIND(find_debuginfo) &&
        FIND(find_executable) && FIND(find_source))
        return NULL;
    return error_new("--debuginfod needs elfutils' client library (Debian: libdebuginfod1): %s",
                     dlerror());
#else
    (void)library;
    return error_new("a static gensyms has no debuginfod client; use --debuginfod on the "
                     "workstation, with a copy of the trace");
#endif
}

static const char *noun_of(const struct server_request *request)
{
    static const char *const nouns[] = {"the debug file of ", "", "the source file "};
    return nouns[request->file];
}

static int on_progress(void *client, long done, long total)
{
    (void)client;
    struct servers *servers = asking;
    uint64_t now = monotonic_ns();
    if (now >= servers->note_at) {
        AUTO_BUFFER struct buffer text = {0};
        text_append_size(&text, (uint64_t)MAX_OF(done, 0));
        if (total > 0)
            buffer_printf(&text, " (%.0f%%)", 100.0 * (double)done / (double)total);
        report_note("fetching %s%s: %s", noun_of(servers->request),
                    text_base_name(servers->request->path),
                    total > 0 && done > 0 ? buffer_text(&text) : "no answer yet");
        servers->note_at = now + NOTE_INTERVAL;
    }
    return now >= servers->stop_at;
}

struct error *servers_open(double seconds, bool quiet, struct servers **servers)
{
    const char *urls = getenv(URLS_VARIABLE);
    if (!urls || !urls[strspn(urls, " \t")])
        return error_new("--debuginfod asks the servers that " URLS_VARIABLE
                         " names, and it names none");
    struct client_library library = {0};
    TRY(load(&library));
    void *client = library.begin && library.set_progressfn ? library.begin() : NULL;
    if (!client)
        return error_new("the debuginfod client cannot start");
    library.set_progressfn(client, on_progress);
    struct servers opened = {library,
                             client,
                             PTHREAD_MUTEX_INITIALIZER,
                             quiet,
                             .seconds = seconds,
                             .left = (uint64_t)(seconds * 1e9)};
    *servers = must_copy(&opened, sizeof opened);
    return NULL;
}

void servers_close(struct servers *servers)
{
    if (servers)
        servers->library.end(servers->client);
    free(servers);
}

/* A descriptor, or a negated errno. */
static int ask(struct servers *servers, const struct server_request *request, char **path)
{
    const struct client_library *library = &servers->library;
    struct bytes id = request->build_id;
    uint64_t start = monotonic_ns();
    asking = servers;
    servers->request = request;
    servers->stop_at = start + servers->left;
    servers->note_at = start + NOTE_INTERVAL;
    int fd = request->file == SERVED_SOURCE
                 ? library->find_source(servers->client, id.data, (int)id.size, request->path, path)
                 : (request->file == SERVED_DEBUG
                        ? library->find_debuginfo
                        : library->find_executable)(servers->client, id.data, (int)id.size, path);
    servers->left -= MIN_OF(servers->left, monotonic_ns() - start);
    servers->request = NULL;
    return fd;
}

static void report_result(struct servers *servers, const struct server_request *request, int fd)
{
    const char *noun = noun_of(request), *name = text_base_name(request->path);
    if (!servers->left) {
        report_warning("debuginfod has had its %g s, which ran out at %s%s, so nothing more is "
                       "fetched; --debuginfod-deadline SECONDS allows longer",
                       servers->seconds, noun, name);
    } else if (fd < 0 && fd != -ENOENT && !servers->has_warned) {
        report_warning("debuginfod cannot fetch %s%s: %s", noun, name, strerror(-fd));
        servers->has_warned = true;
    } else if (fd >= 0 && !servers->quiet && request->file != SERVED_SOURCE) {
        report_note("debuginfod gave %s%s", noun, name);
    }
}

const char *servers_fetch(struct servers *servers, struct server_request request,
                          struct arena *arena)
{
    AUTO_FREE char *path = NULL;
    AUTO_CLOSE int fd = -1;
    pthread_mutex_lock(&servers->lock);
    if (servers->left && request.build_id.size) {
        fd = ask(servers, &request, &path);
        report_result(servers, &request, fd);
    }
    pthread_mutex_unlock(&servers->lock);
    return fd < 0 ? NULL : arena_string(arena, path);
}
