#include "gensyms/dwarf/path.h"

/* False when the ".." has to stay. */
static bool go_up(struct buffer *path)
{
    size_t start = path->size;
    while (start && path->data[start - 1] != '/')
        start--;
    if (!path->size || (path->size - start == 2 && !memcmp(path->data + start, "..", 2)))
        return false;
    path->size = start > 1 ? start - 1 : start;
    return true;
}

void debug_path_join(struct buffer *path, const char *part)
{
    if (part && *part == '/') {
        path->size = 0;
        buffer_put_u8(path, '/');
    }
    for (size_t size; part && *part; part += size + (part[size] == '/')) {
        size = strcspn(part, "/");
        if (!size || (size == 1 && *part == '.'))
            continue;
        if (size == 2 && !memcmp(part, "..", 2) && go_up(path))
            continue;
        if (path->size && path->data[path->size - 1] != '/')
            buffer_put_u8(path, '/');
        buffer_append(path, part, size);
    }
}
