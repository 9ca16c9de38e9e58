#include "postproc/drive/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "postproc/drive/child.h"

#define CAPTURE_LIMIT (16 << 20)

/* The janitor is a shell that removes the directory when its standard input closes. */
struct scratch {
    const char *directory;
    unsigned names;
    pid_t janitor;
    int leash;
};

static struct error *start_janitor(struct scratch *scratch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(errno, "cannot make a pipe");
    AUTO_CLOSE int held = ends[0], leash = ends[1];
    const char *words[] = {"/bin/sh", "-c",
                           "trap '' INT QUIT HUP TERM; read -r _; command -p rm -rf -- \"$0\"",
                           scratch->directory};
    TRY(child_spawn(&(string_vector){words, COUNT_OF(words)}, (struct child_streams){held, 2, 2},
                    &scratch->janitor));
    scratch->leash = take_fd(&leash);
    return NULL;
}

static struct error *open_scratch(struct drive *drive)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    AUTO_FREE char *directory =
        must_format("%s%s/tprof.XXXXXX", *parent == '/' ? "" : "./", parent);
    if (!mkdtemp(directory))
        return error_errno(errno, "cannot make a temporary directory in %s (set TMPDIR)", parent);

    struct scratch *scratch = arena_alloc(&drive->arena, 1, sizeof *scratch);
    scratch->directory = arena_string(&drive->arena, directory);
    struct error *error = start_janitor(scratch);
    if (error)
        rmdir(directory);
    else
        drive->scratch = scratch;
    return error;
}

struct error *scratch_path(struct drive *drive, const char *suffix, const char **path)
{
    struct error *error = drive->scratch ? NULL : open_scratch(drive);
    if (drive->scratch)
        *path = arena_format(&drive->arena, "%s/%u%s", drive->scratch->directory,
                             ++drive->scratch->names, suffix);
    return error;
}

void drive_free(struct drive *drive)
{
    if (drive->scratch) {
        close(drive->scratch->leash);
        waitpid(drive->scratch->janitor, NULL, 0);
    }
    arena_free(&drive->arena);
    *drive = (struct drive){0};
}

static struct error *open_nameless(struct drive *drive, int *fd)
{
    const char *path = "";
    TRY(scratch_path(drive, "", &path));
    *fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return error_errno(errno, "cannot create %s", path);
    unlink(path);
    return NULL;
}

static struct error *read_back(int fd, struct buffer *out)
{
    out->size = 0;
    lseek(fd, 0, SEEK_SET);
    return input_read_all(fd, CAPTURE_LIMIT, out);
}

struct error *scratch_capture(struct drive *drive, const string_vector *words, struct bytes input,
                              struct captured *captured)
{
    AUTO_CLOSE int in = -1, out = -1, err = -1;
    TRY(open_nameless(drive, &in));
    TRY(open_nameless(drive, &out));
    TRY(open_nameless(drive, &err));
    TRY(output_write_fd(in, input.data, input.size));
    lseek(in, 0, SEEK_SET);
    TRY(child_run(words, (struct child_streams){in, out, err}, &captured->status));
    TRY(read_back(out, &captured->out));
    return read_back(err, &captured->err);
}

void captured_free(struct captured *captured)
{
    buffer_free(&captured->out);
    buffer_free(&captured->err);
}

const char *captured_complaint(struct drive *drive, struct captured *captured)
{
    AUTO_BUFFER struct buffer joined = {0};
    struct text_lines lines = text_lines_over(buffer_bytes(&captured->err));
    for (struct bytes line; text_next_line(&lines, &line);) {
        if (joined.size)
            buffer_put_u8(&joined, ' ');
        buffer_append(&joined, line.data, line.size);
    }
    if (!joined.size)
        buffer_printf(&joined, "exit status %d", captured->status);
    return arena_string(&drive->arena, buffer_text(&joined));
}
