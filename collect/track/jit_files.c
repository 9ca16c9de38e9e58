#include "collect/track/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "collect/output/trace_output.h"
#include "common/base/report.h"
#include "common/base/text.h"

/* File times come from a clock that moves once a tick, or on old file systems once a second. */
#define FILE_TIME_STEP 1e7
#define OLD_FILE_TIME_STEP 1e9

enum {
    FILES_MAX = 16
};

void jit_files_free(struct jit_files *files)
{
    vector_each (file, &files->files) {
        close(file->fd);
        free(file->path);
    }
    vector_free(&files->files);
    if (files->watching)
        memory_close_at(&files->folder);
}

bool jit_files_is_dump(const char *path)
{
    const char *name = text_base_name(path);
    return text_starts_with(name, "jit-") && text_ends_with(name, ".dump");
}

bool jit_files_has(const struct jit_files *files, const char *path)
{
    vector_each (file, &files->files)
        if (!strcmp(file->path, path))
            return true;
    return false;
}

static bool add(struct jit_files *files, enum trc_file_kind kind, const char *path, int fd)
{
    int copy = files->files.count < FILES_MAX ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        vector_push(&files->files, (struct jit_copy){kind, copy, must_strdup(path)});
    return copy >= 0;
}

/* A second link could be one that somebody made to a file of root's. */
static const char *fault_of(const struct stat *status, const struct jit_owner *owner)
{
    uid_t uid = status->st_uid;
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (uid && uid != owner->uid && uid != owner->effective_uid)
        return "it belongs neither to the process's owner nor to root";
    return status->st_nlink > 1 ? "it has another hard link" : NULL;
}

static void refuse(struct jit_files *files, const char *path, const char *fault,
                   struct trace_output *output)
{
    files->refused = true;
    trace_output_warn_of_file(output, "%s is ignored: %s", path, fault);
}

void jit_files_add_dump(struct jit_files *files, const struct jit_owner *owner, const char *path,
                        int fd, struct trace_output *output)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && fault_of(&status, owner)) {
        refuse(files, path, fault_of(&status, owner), output);
    } else if (!add(files, TRC_FILE_JITDUMP, path, fd)) {
        files->refused = true;
        trace_output_warn_of_file(output, "%s could not be opened; give it to gensyms with --jit",
                                  path);
    }
}

static int open_foreign_folder(uint32_t pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/root/tmp", pid);
    struct stat theirs, ours;
    if (stat(path, &theirs) < 0 ||
        (!stat("/tmp", &ours) && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino))
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool is_older_than_image(struct timespec written, const struct jit_owner *owner,
                                double margin)
{
    double image_age = (double)(monotonic_ns() - owner->began);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = difftime(now.tv_sec, written.tv_sec) * 1e9 + (now.tv_nsec - written.tv_nsec);
    return age > image_age + (written.tv_nsec ? margin : OLD_FILE_TIME_STEP);
}

static void take_map(struct jit_files *files, const struct jit_owner *owner, const char *path,
                     int *fd)
{
    struct jit_mark found = jit_mark_of(*fd);
    if (files->has_map) {
        struct jit_copy *map = &files->files.items[files->map_index];
        close(map->fd);
        map->fd = take_fd(fd);
        map->done = (struct jit_mark){.inode = found.inode};
        return;
    }
    files->map_index = files->files.count;
    files->has_map = add(files, TRC_FILE_PERF_MAP, path, *fd);
    files->refused |= !files->has_map;
    if (is_older_than_image(found.modified, owner, FILE_TIME_STEP))
        files->leftover = found;
    if (files->has_map)
        vector_last(&files->files)->done = files->leftover.inode == found.inode
                                               ? files->leftover
                                               : (struct jit_mark){.inode = found.inode};
}

void jit_files_look_for_map(struct jit_files *files, const struct jit_owner *owner,
                            struct trace_output *output)
{
    if (!files->watching)
        files->folder = open_foreign_folder(owner->pid);
    files->watching = true;

    char path[48];
    snprintf(path, sizeof path, "/tmp/perf-%" PRIu32 ".map", owner->inner_pid);
    const char *name = files->folder < 0 ? path : text_base_name(path);
    struct stat status;
    if (fstatat(files->folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (files->has_map && status.st_ino == files->files.items[files->map_index].done.inode))
        return;
    const char *fault = fault_of(&status, owner);
    AUTO_CLOSE int fd = fault ? -1
                              : openat(files->folder, name,
                                       O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (!fault && fd < 0 && errno == ENOENT)
        return;
    if (!fault)
        fault = fd < 0 || fstat(fd, &status) < 0 ? strerror(errno) : fault_of(&status, owner);
    if (!fault)
        take_map(files, owner, path, &fd);
    else if (!is_older_than_image(status.st_mtim, owner, OLD_FILE_TIME_STEP))
        refuse(files, path, fault, output);
}

bool jit_files_continues_map(const struct jit_files *files)
{
    const struct jit_copy *map = files->has_map ? &files->files.items[files->map_index] : NULL;
    return map && map->done.size > map->attached;
}

struct jit_mark jit_files_hand_on_map(struct jit_files *files)
{
    if (!files->has_map)
        return files->leftover;
    struct jit_copy *map = &files->files.items[files->map_index];
    struct jit_mark written = jit_mark_of(map->fd);
    close(map->fd);
    free(map->path);
    *map = files->files.items[--files->files.count];
    files->has_map = false;
    return written;
}

void jit_files_rewind(struct jit_files *files)
{
    vector_each (file, &files->files) {
        bool is_shared =
            file->kind == TRC_FILE_PERF_MAP && files->leftover.inode == file->done.inode;
        file->done = is_shared ? files->leftover : (struct jit_mark){.inode = file->done.inode};
        file->attached = 0;
    }
}
