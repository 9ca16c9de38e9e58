/* The rows of the tree view as the boxes of a flame graph, with its root on top. */
#pragma once

#include "postproc/browse/page.h"

struct flame_box {
    uint32_t row;
    int level, column, width;
};

/* In the tree's order. */
typedef VECTOR(struct flame_box) flame_vector;

/* The branch `zoom`, or with 0 the whole, fills the width, under its callers. */
void flame_lay_out(const struct page *tree, const struct selection *selection, uint64_t zoom,
                   int width, flame_vector *boxes);
/* These give an index, or SIZE_MAX. */
size_t flame_box_at(const flame_vector *boxes, int level, int column);
/* The next box on its level, with a `step` of 1 or -1. */
size_t flame_neighbour(const flame_vector *boxes, size_t box, int step);
