#include "collect/python/names.h"

#include <pthread.h>

#include "common/base/map.h"
#include "common/base/string_pool.h"
#include "common/base/text.h"

struct python_names {
    pthread_mutex_t lock;
    struct string_pool strings;
    struct map numbers;
    struct buffer fresh;
    char *warning;
};

struct python_names *python_names_new(void)
{
    struct python_names *names = must_calloc(1, sizeof *names);
    pthread_mutex_init(&names->lock, NULL);
    return names;
}

void python_names_free(struct python_names *names)
{
    if (!names)
        return;
    string_pool_free(&names->strings);
    map_free(&names->numbers);
    buffer_free(&names->fresh);
    free(names->warning);
    free(names);
}

uint32_t python_names_add(struct python_names *names, struct interpreted_function function)
{
    pthread_mutex_lock(&names->lock);
    uint32_t next = (uint32_t)names->numbers.count + 1, number = 0;
    if (next < INTERPRETED_FUNCTIONS_MAX) {
        uint32_t name = string_pool_add(&names->strings, function.name);
        number = map_intern(&names->numbers,
                            map_pair(name, string_pool_add(&names->strings, function.path)),
                            function.line, next);
    }
    if (number == next)
        interpreted_encode(function, &names->fresh);
    pthread_mutex_unlock(&names->lock);
    return number;
}

void python_names_warn(struct python_names *names, const char *format, ...)
{
    char *text = FORMAT_ARGUMENTS(format);
    pthread_mutex_lock(&names->lock);
    free(names->warning);
    names->warning = text;
    pthread_mutex_unlock(&names->lock);
}

char *python_names_take(struct python_names *names, struct buffer *out)
{
    pthread_mutex_lock(&names->lock);
    char *warning = TAKE(names->warning);
    buffer_append(out, names->fresh.data, names->fresh.size);
    names->fresh.size = 0;
    pthread_mutex_unlock(&names->lock);
    return warning;
}
