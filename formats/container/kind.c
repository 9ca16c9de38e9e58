#include "formats/container/kind.h"

#include "common/base/input_file.h"
#include "formats/container/layout.h"

enum container_kind container_kind_of(struct bytes start)
{
    if (start.size < CONTAINER_MAGIC_SIZE + 4 ||
        memcmp(start.data, CONTAINER_MAGIC, CONTAINER_MAGIC_SIZE))
        return CONTAINER_OTHER;
    for (enum container_kind kind = CONTAINER_TRC; kind <= CONTAINER_SYMS; kind++)
        if (!memcmp(start.data + CONTAINER_MAGIC_SIZE, container_kind_letters(kind), 4))
            return kind;
    return CONTAINER_OTHER;
}

enum container_kind container_kind_of_file(int fd)
{
    uint8_t start[CONTAINER_MAGIC_SIZE + 4];
    if (error_discard(input_read_at(fd, 0, start, sizeof start)))
        return CONTAINER_OTHER;
    return container_kind_of((struct bytes){start, sizeof start});
}
