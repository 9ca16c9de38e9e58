#include "postproc/drive/tools.h"

#include <fnmatch.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/text.h"

/* The directory that really holds tprof, through any symbolic link; or NULL. */
static const char *own_directory(struct drive *drive)
{
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    AUTO_FREE char *path = started_as ? realpath(started_as, NULL) : NULL;
    if (!path)
        return NULL;
    return arena_copy(&drive->arena, path, (size_t)(strrchr(path, '/') - path));
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool find_in(struct drive *drive, const string_vector *directories, const char *name,
                    const char **path)
{
    for (size_t i = 0; i < directories->count; i++) {
        *path = arena_format(&drive->arena, "%s/%s", directories->items[i], name);
        if (is_program(*path))
            return true;
    }
    return false;
}

static void add_variable(struct drive *drive, const char *name, string_vector *directories)
{
    const char *value = getenv(name);
    if (value)
        text_split(value, ':', &drive->arena, directories);
}

struct error *tools_find(struct drive *drive, const char *name, const char **path)
{
    AUTO_VECTOR string_vector directories = {0};
    const char *own = own_directory(drive);
    if (own)
        vector_push(&directories, own);
    add_variable(drive, "PATH", &directories);
    if (find_in(drive, &directories, name, path))
        return NULL;
    return error_new("%s is neither beside tprof nor on PATH: install the target's tools too",
                     name);
}

const char *tools_architecture(const char *machine)
{
    static const struct {
        const char *pattern, *name;
    } names[] = {
        {"x86_64", "amd64"}, {"i?86", "i386"},       {"aarch64", "arm64"},
        {"armv*l", "armhf"}, {"ppc64le", "ppc64el"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (fnmatch(names[i].pattern, machine, 0) == 0)
            return names[i].name;
    return machine;
}

struct error *tools_find_for(struct drive *drive, const char *machine, const char *name,
                             const char **path)
{
    /* The name comes from the other machine, and must not choose which file it is sent. */
    if (!*machine || strpbrk(machine, "/."))
        return error_new("the target gives '%s' as its architecture", machine);

    AUTO_VECTOR string_vector directories = {0};
    add_variable(drive, "TPROF_TARGETS", &directories);
    const char *own = own_directory(drive);
    if (own) {
        vector_push(&directories, arena_format(&drive->arena, "%s/..", own));
        vector_push(&directories, arena_format(&drive->arena, "%s/../lib/tprof", own));
    }
    const char *architecture = tools_architecture(machine);
    if (find_in(drive, &directories, arena_format(&drive->arena, "%s/bin/%s", architecture, name),
                path))
        return NULL;

    struct utsname here;
    if (uname(&here) == 0 && text_equal(here.machine, machine))
        return tools_find(drive, name, path);
    return error_new("the target has no %s on its PATH, and there is no %s/bin/%s here to copy: "
                     "build it with scripts/build-target or `make CROSS_COMPILE=... target-tools`, "
                     "and name the build directory in TPROF_TARGETS",
                     name, architecture, name);
}

void tools_add_words(string_vector *words, const string_vector *more)
{
    for (size_t i = 0; i < more->count; i++)
        vector_push(words, more->items[i]);
}
