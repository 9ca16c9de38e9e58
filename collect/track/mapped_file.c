#include "collect/track/mapped_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/target/elf_image.h"

#define BTRFS_MAGIC 0x9123683eu
#define OVERLAY_MAGIC 0x794c7630u

/* Enough for a file that was opened early on, without reading a server's every socket. */
enum {
    DESCRIPTORS_SEARCHED = 256
};

static bool has_build_id(int fd, const struct record_mmap *mapped)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    if (error_discard(elf_image_read(elf_source_file(fd, 0), ELF_HEADERS_ONLY, &arena, &image)))
        return false;
    const struct identity *identity = &image.module.identity;
    return identity->size == mapped->build_id_size &&
           !memcmp(identity->bytes, mapped->build_id, identity->size);
}

/* These give stat() another device than they give a mapping. */
static bool renumbers_devices(int fd)
{
    struct statfs system;
    return !fstatfs(fd, &system) &&
           ((uint32_t)system.f_type == BTRFS_MAGIC || (uint32_t)system.f_type == OVERLAY_MAGIC);
}

static bool is_the_one(int fd, const struct stat *status, const struct record_mmap *mapped)
{
    if (mapped->build_id_size)
        return has_build_id(fd, mapped);
    if (!mapped->inode)
        return true;
    bool same_device =
        major(status->st_dev) == mapped->major && minor(status->st_dev) == mapped->minor;
    return status->st_ino == mapped->inode && (same_device || renumbers_devices(fd));
}

static bool try_path(const char *path, const struct record_mmap *mapped, struct mapped_file *file)
{
    AUTO_CLOSE int fd = -1;
    if (error_discard(input_open_regular(path, 0, &fd, &file->status)) ||
        !is_the_one(fd, &file->status, mapped))
        return false;
    file->fd = take_fd(&fd);
    file->found = true;
    return true;
}

/* Follows a link of /proc only when it names the file, with or without " (deleted)". */
static bool try_link(const char *link, const char *path, const struct record_mmap *mapped,
                     struct mapped_file *file)
{
    char target[PATH_MAX + 16];
    ssize_t size = readlink(link, target, sizeof target - 1);
    if (size < 0)
        return false;
    target[size] = 0;
    size_t length = strlen(path);
    bool named = !strncmp(target, path, length) &&
                 (!target[length] || !strcmp(target + length, " (deleted)"));
    /* A file that was renamed has another name here, but what the record tells can confirm it. */
    bool checkable = mapped->inode || mapped->build_id_size;
    return (named || (checkable && !strstr(link, "/fd/"))) && try_path(link, mapped, file);
}

static bool try_descriptors(uint32_t pid, const char *path, const struct record_mmap *mapped,
                            struct mapped_file *file)
{
    AUTO_FREE char *directory = must_format("/proc/%" PRIu32 "/fd", pid);
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    struct dirent *entry;
    for (int i = 0; i < DESCRIPTORS_SEARCHED && !file->found && (entry = readdir(listing)); i++) {
        AUTO_FREE char *link = must_format("%s/%s", directory, entry->d_name);
        try_link(link, path, mapped, file);
    }
    closedir(listing);
    return file->found;
}

struct mapped_file mapped_file_open(uint32_t pid, const char *path,
                                    const struct record_mmap *mapped)
{
    struct mapped_file file = {.fd = -1};
    AUTO_FREE char *inside = must_format("/proc/%" PRIu32 "/root%s", pid, path);
    AUTO_FREE char *program = must_format("/proc/%" PRIu32 "/exe", pid);
    AUTO_FREE char *range = must_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid,
                                        mapped->start, mapped->start + mapped->size);
    /* A name that ends in " (deleted)" may really be the file's. */
    bool deleted = strcmp(path, mapped->path) != 0;
    bool by_name = !deleted || mapped->inode || mapped->build_id_size;
    if ((by_name && (try_path(inside, mapped, &file) || try_path(path, mapped, &file))) ||
        try_link(range, path, mapped, &file) || try_link(program, path, mapped, &file) ||
        (deleted && try_path(mapped->path, mapped, &file)) ||
        try_descriptors(pid, path, mapped, &file))
        return file;
    return (struct mapped_file){.fd = -1};
}

bool mapped_file_reopen(struct mapped_file *file, const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    if (!file->found || error_discard(input_open_regular(path, 0, &fd, &status)) ||
        !mapped_file_is(file, &status))
        return false;
    file->fd = take_fd(&fd);
    return true;
}

bool mapped_file_is(const struct mapped_file *file, const struct stat *status)
{
    const struct stat *known = &file->status;
    return file->found && known->st_dev == status->st_dev && known->st_ino == status->st_ino &&
           known->st_size == status->st_size && known->st_mtim.tv_sec == status->st_mtim.tv_sec &&
           known->st_mtim.tv_nsec == status->st_mtim.tv_nsec;
}

bool mapped_file_is_at(const struct mapped_file *file, const char *path)
{
    struct stat status;
    return !stat(path, &status) && mapped_file_is(file, &status);
}

bool mapped_file_is_intact(const struct mapped_file *file)
{
    struct stat status;
    return file->fd >= 0 && !fstat(file->fd, &status) && mapped_file_is(file, &status);
}

bool mapped_file_written_since(const struct mapped_file *file, uint64_t time)
{
    uint64_t elapsed = monotonic_ns() - time;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const struct timespec *written = &file->status.st_mtim;
    double age = difftime(now.tv_sec, written->tv_sec) * 1e9 + (now.tv_nsec - written->tv_nsec);
    return age >= 0 && age < (double)elapsed;
}
