#include "common/target/sysroot.h"

#include <limits.h>
#include <unistd.h>

#include "common/base/buffer.h"

#define LINKS_MAX 40

static void drop_last_name(struct buffer *path, size_t root_size)
{
    while (path->size > root_size && path->data[--path->size] != '/')
        continue;
}

const char *sysroot_resolve(const char *root, const char *path, struct arena *arena)
{
    size_t root_size = strlen(root);
    while (root_size && root[root_size - 1] == '/')
        root_size--;
    AUTO_BUFFER struct buffer resolved = {0};
    buffer_append(&resolved, root, root_size);

    for (int links = 0; *(path += strspn(path, "/"));) {
        const char *name = path;
        size_t size = strcspn(name, "/");
        path += size;
        if (size <= 2 && strspn(name, ".") == size) {
            if (size == 2)
                drop_last_name(&resolved, root_size);
            continue;
        }
        buffer_put_u8(&resolved, '/');
        buffer_append(&resolved, name, size);
        char target[PATH_MAX];
        ssize_t length = readlink(buffer_text(&resolved), target, sizeof target);
        if (length <= 0)
            continue;
        if (++links > LINKS_MAX)
            return NULL;
        drop_last_name(&resolved, root_size);
        if (target[0] == '/')
            resolved.size = root_size;
        path = arena_format(arena, "%.*s/%s", (int)length, target, path);
    }
    return arena_string(arena, buffer_text(&resolved));
}
