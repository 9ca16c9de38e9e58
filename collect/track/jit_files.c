#include "collect/track/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/output/trace_output.h"
#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/text.h"

#define JITDUMP_MAGIC 0x4a695444u

enum {
    FILES_MAX = 16,
    TAIL_SIZE = 256,
    PIECE_SIZE = 256 << 10,
    RECORD_SIZE_MAX = 64 << 20,
    JITDUMP_RECORD_HEADER = 16,
    JITDUMP_CODE_LOAD = 0,
    JITDUMP_NAME_AT = 56,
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

static void add(struct jit_files *files, enum trc_file_kind kind, const char *path, int fd,
                uint64_t limit)
{
    int copy = files->files.count < FILES_MAX ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        vector_push(&files->files,
                    (struct jit_file){kind, copy, must_strdup(path), .limit = limit});
}

/* A second link could be one that somebody made to a file of root's. */
static bool is_trusted(const struct stat *status, const struct jit_owner *owner, const char *path,
                       struct trace_output *output)
{
    uid_t uid = status->st_uid;
    const char *fault = !S_ISREG(status->st_mode) ? "it is not a regular file"
                        : uid && uid != owner->uid && uid != owner->effective_uid
                            ? "it belongs neither to the process's owner nor to root"
                        : status->st_nlink > 1 ? "it has another hard link"
                                               : NULL;
    if (fault)
        trace_output_warn_of_file(output, "%s is ignored: %s", path, fault);
    return !fault;
}

void jit_files_add_dump(struct jit_files *files, const struct jit_owner *owner, const char *path,
                        int fd, struct trace_output *output)
{
    vector_each (file, &files->files)
        if (!strcmp(file->path, path))
            return;
    struct stat status;
    if (fstat(fd, &status) < 0)
        trace_output_warn_of_file(output, "%s could not be opened; give it to gensyms with --jit",
                                  path);
    else if (is_trusted(&status, owner, path, output))
        add(files, TRC_FILE_JITDUMP, path, fd, UINT64_MAX);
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
        (files->has_map && status.st_ino == files->map_inode) || status.st_mtime < owner->started ||
        !is_trusted(&status, owner, path, output))
        return;
    AUTO_CLOSE int fd =
        openat(files->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno != ENOENT)
        trace_output_warn_of_file(output, "%s is ignored: %s", path, strerror(errno));
    if (fd < 0 || fstat(fd, &status) < 0 || !is_trusted(&status, owner, path, output))
        return;
    files->map_inode = status.st_ino;
    if (files->has_map) {
        struct jit_file *map = &files->files.items[files->map_index];
        close(map->fd);
        map->fd = take_fd(&fd);
        map->copied = 0;
        return;
    }
    files->map_index = files->files.count;
    add(files, TRC_FILE_PERF_MAP, path, fd, UINT64_MAX);
    files->has_map = files->map_index < files->files.count;
}

void jit_files_inherit(struct jit_files *child, const struct jit_files *parent)
{
    struct stat status;
    vector_each (file, &parent->files)
        if (!fstat(file->fd, &status))
            add(child, file->kind, file->path, file->fd,
                MIN_OF(file->limit, (uint64_t)status.st_size));
}

/*
 * Zeroes the code in a stretch of a jitdump that starts at its header or at a record. Returns the
 * size of the whole records, and sets *wanted to the size of the one that follows, if it is known.
 */
static size_t blank_code(struct buffer *piece, bool at_header, size_t *wanted)
{
    struct cursor in = cursor_over(buffer_bytes(piece));
    in.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    size_t whole = 0;
    *wanted = 0;
    if (at_header) {
        if (cursor_u32(&in) != JITDUMP_MAGIC)
            return 0;
        cursor_skip(&in, sizeof(uint32_t));
        cursor_seek(&in, cursor_u32(&in));
    }
    while (!in.failure) {
        whole = in.at;
        uint32_t type = cursor_u32(&in), size = cursor_u32(&in);
        if (size < JITDUMP_RECORD_HEADER)
            break;
        *wanted = size;
        cursor_seek(&in, whole);
        struct cursor record = cursor_sub(&in, size);
        if (in.failure || type != JITDUMP_CODE_LOAD)
            continue;
        cursor_seek(&record, JITDUMP_NAME_AT);
        cursor_string(&record);
        size_t code_at = record.failure ? JITDUMP_RECORD_HEADER : record.at;
        memset(piece->data + whole + code_at, 0, size - code_at);
    }
    return whole;
}

static uint64_t hash_tail(const struct jit_file *file)
{
    uint8_t tail[TAIL_SIZE];
    size_t size = (size_t)MIN_OF(file->copied, sizeof tail);
    if (error_discard(input_read_at(file->fd, file->copied - size, tail, size)))
        return 0;
    return hash_bytes(tail, size, 0);
}

/* In a perf map the later entry wins, so a rewritten one is appended. A jitdump starts anew. */
static struct error *attach(struct jit_file *file, const struct identity *module,
                            struct bytes bytes, struct trace_output *output)
{
    if (!file->copied && file->kind == TRC_FILE_JITDUMP)
        file->attached = 0;
    struct trc_file part = {*module, file->kind, file->path, file->attached, text_bytes("\n")};
    if (!file->copied && file->attached) {
        TRY(trace_output_add_file(output, &part));
        part.offset++;
    }
    part.bytes = bytes;
    file->attached = part.offset + bytes.size;
    return trace_output_add_file(output, &part);
}

static struct error *save_file(struct jit_file *file, const struct identity *module, bool no_code,
                               struct trace_output *output)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return NULL;
    uint64_t size = MIN_OF((uint64_t)status.st_size, file->limit);
    if (file->copied && hash_tail(file) != file->tail_hash) {
        /* What the parent wrote afresh is no longer about the child's code. */
        if (file->limit != UINT64_MAX)
            return NULL;
        file->copied = 0;
    }
    AUTO_BUFFER struct buffer piece = {0};
    for (size_t room = PIECE_SIZE; file->copied < size;) {
        size_t length = (size_t)MIN_OF(size - file->copied, room), wanted;
        piece.size = 0;
        if (error_discard(
                input_read_at(file->fd, file->copied, buffer_reserve(&piece, length), length)))
            break;
        piece.size = length;
        if (no_code && file->kind == TRC_FILE_JITDUMP &&
            !(piece.size = blank_code(&piece, !file->copied, &wanted))) {
            if (wanted <= room || wanted > RECORD_SIZE_MAX)
                break;
            room = wanted;
            continue;
        }
        if (!trace_output_may_attach(output, piece.size, file->path))
            break;
        TRY(attach(file, module, buffer_bytes(&piece), output));
        file->copied += piece.size;
        file->tail_hash = hash_tail(file);
    }
    return NULL;
}

struct error *jit_files_save(struct jit_files *files, const struct identity *module, bool no_code,
                             struct trace_output *output)
{
    vector_each (file, &files->files)
        TRY(save_file(file, module, no_code, output));
    return NULL;
}
