#include "postproc/browse/flame.h"

#include <math.h>

static int depth_of(const struct page *tree, size_t row)
{
    return (int)page_number(tree, (uint32_t)row, "depth");
}

void flame_lay_out(const struct page *tree, const struct selection *selection, uint64_t zoom,
                   int width, flame_vector *boxes)
{
    size_t count = table_row_count(&tree->table), event = selection->sort_event, first = 0;
    boxes->count = 0;
    while (first < count && tree->branches.items[first] != zoom)
        first++;
    int top = first < count ? depth_of(tree, first) : 0;
    double whole = (double)(top ? table_total(&tree->table, first)[event].weight
                                : selection->events[event].total.weight);
    vector_resize(boxes, (size_t)top);
    for (int level = top, row = (int)first; level > 0;
         level -= depth_of(tree, (size_t)row--) == level)
        if (depth_of(tree, (size_t)row) == level)
            boxes->items[level - 1] = (struct flame_box){(uint32_t)row, level - 1, 0, width};

    /* For each level, where its next box starts. */
    AUTO_VECTOR VECTOR(double) starts = {0};
    vector_resize(&starts, (size_t)top + 1);
    for (size_t row = top ? first + 1 : 0; whole > 0 && row < count && depth_of(tree, row) > top;
         row++) {
        int level = depth_of(tree, row) - 1;
        vector_reserve(&starts, 1);
        vector_resize(&starts, (size_t)level + 1);
        double start = starts.items[level],
               end = starts.items[level] +=
               width * (double)table_total(&tree->table, row)[event].weight / whole;
        vector_push(&starts, start);
        if (lround(end) > lround(start))
            vector_push(boxes, (struct flame_box){(uint32_t)row, level, (int)lround(start),
                                                  (int)(lround(end) - lround(start))});
    }
}

size_t flame_box_at(const flame_vector *boxes, int level, int column)
{
    vector_each (box, boxes)
        if (box->level == level && box->column <= column && column < box->column + box->width)
            return (size_t)(box - boxes->items);
    return SIZE_MAX;
}

size_t flame_neighbour(const flame_vector *boxes, size_t box, int step)
{
    for (size_t at = box + (size_t)step; at < boxes->count; at += (size_t)step)
        if (boxes->items[at].level == boxes->items[box].level)
            return at;
    return SIZE_MAX;
}
