/* What must hold of any layer that a reader filled, whatever it was given. */
#pragma once

#include "formats/syms/builder.h"

static inline void layer_require(bool holds)
{
    if (!holds)
        abort();
}

static inline void layer_check(struct syms_builder *builder)
{
    size_t strings = builder->strings.strings.count;
    vector_each (row, &builder->functions)
        layer_require(row->size && row->name <= strings && row->path <= strings &&
                      (!row->when.until || row->when.from < row->when.until));
    vector_each (row, &builder->scopes)
        layer_require(row->parent <= (size_t)(row - builder->scopes.items) &&
                      row->name <= strings && row->path <= strings && row->call_path <= strings);
    vector_each (row, &builder->lines)
        layer_require(row->size && row->path <= strings && row->scope <= builder->scopes.count &&
                      row->when <= builder->intervals.count);
    AUTO_BUFFER struct buffer encoded = {0};
    syms_encode_layer(builder, &encoded);
}
