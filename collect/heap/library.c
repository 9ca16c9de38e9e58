#include "collect/heap/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "formats/trc/heap.h"

static const uint8_t library[] = {
#include "preload.inc"
};

/* Others may read it, since the command may change its user. */
static struct error *make_folder(const char *folder)
{
    struct stat status;
    struct statvfs system;
    if (*folder != '/' || strpbrk(folder, " :$"))
        return error_new("LD_PRELOAD cannot name a file in %s", folder);
    if (!mkdir(folder, 0755))
        chmod(folder, 0755);
    if (lstat(folder, &status) < 0 || statvfs(folder, &system) < 0)
        return error_errno(errno, "cannot make %s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022)
        return error_new("others can write to %s", folder);
    return system.f_flag & ST_NOEXEC ? error_new("%s is mounted noexec", folder) : NULL;
}

static struct error *write_library(const char *path)
{
    struct stat status;
    /* Its new time keeps it from those who clear out old temporary files. */
    if (!stat(path, &status) && status.st_size == sizeof library)
        return utimensat(AT_FDCWD, path, NULL, 0) < 0 ? error_errno(errno, "cannot use %s", path)
                                                      : NULL;
    AUTO_FREE char *unfinished = must_format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkstemp(unfinished);
    errno = fd < 0 ? errno : ENOSPC;
    if (fd >= 0 && write(fd, library, sizeof library) == sizeof library && !fchmod(fd, 0755) &&
        !rename(unfinished, path))
        return NULL;
    struct error *failure = error_errno(errno, "cannot write %s", path);
    unlink(unfinished);
    return failure;
}

struct error *heap_library_install(char **path)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    struct error *first = NULL;
    for (size_t i = !parents[0]; i < COUNT_OF(parents); i++) {
        AUTO_FREE char *folder = must_format("%s/tprof-heap-%u", parents[i], (unsigned)geteuid());
        AUTO_FREE char *file = must_format("%s/" HEAP_LIBRARY_NAME "%08" PRIx32 ".so", folder,
                                           (uint32_t)hash_bytes(library, sizeof library, 0));
        struct error *failure = make_folder(folder);
        failure = failure ? failure : write_library(file);
        if (!failure) {
            error_free(first);
            *path = TAKE(file);
            return NULL;
        }
        if (first)
            error_free(failure);
        first = first ? first : failure;
    }
    return error_wrap(first, "--heap needs a folder for its library, which TMPDIR can name");
}
