/* A view's text, line by line, with the row of its table that each line shows. */
#pragma once

#include "postproc/views/view.h"

#define PAGE_NO_ROW UINT32_MAX

struct page_line {
    struct bytes text;
    uint32_t row;
};

/* Zeroed is empty. */
struct page {
    struct table table;
    char *text;
    VECTOR(struct page_line) all, lines; /* the latter pass the search */
    size_t headings;                     /* the first lines, which stay in place */
    u64_vector branches; /* of a tree: for each row, a hash of the names down to it */
};

void page_free(struct page *page);
/* Prints the table and its notes. Without `print` there are only the notes. */
void page_print(struct page *page, struct rendering to, view_printer *print);
/* For text that is no view's. */
void page_set_text(struct page *page, struct bytes text);
/* Leaves out the rows that do not match; with NULL, none. */
void page_filter(struct page *page, const char *search);
/* In any letter case, against the line and its row's whole names. */
bool page_matches(const struct page *page, struct page_line line, const char *search);

/* The text of the row's column with that key, or of the label after it; or NULL. */
const char *page_name(const struct page *page, uint32_t row, const char *key);
/* An integer or an address; or -1. */
int64_t page_number(const struct page *page, uint32_t row, const char *key);

void page_hash_branches(struct page *page, const struct profile *profile);
/* Takes out the children of light branches, or the other way round for those in `toggled`. */
void page_fold_branches(struct page *page, const struct selection *selection,
                        const struct map *toggled);
