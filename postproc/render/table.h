/*
 * What a view produces and a renderer prints: rows of typed cells, each row with its self and total
 * counts for every event. Columns and rows may be added at any time, and a cell that was never set
 * is null. Strings are borrowed; the table's arena is there for those that have no other owner.
 */
#pragma once

#include "postproc/select/selection.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_ADDRESS, /* "0x…" */
    COLUMN_NUMBER,
    COLUMN_FLAG,
    COLUMN_TEXTS,  /* without a title: an array, or one field with "; " between them */
    COLUMN_COUNTS, /* an integer for each event, without a title: an array, or a column each */
};

enum column_flags {
    COLUMN_SHRINKS = 1,  /* on a narrow terminal it may lose its end */
    COLUMN_PATH = 2,     /* likewise its start */
    COLUMN_LEADING = 4,  /* text shows it right after the counts, before the other columns */
    COLUMN_OPTIONAL = 8, /* text leaves it out when every cell is null or false */
    COLUMN_PAIRS = 16,   /* its texts are KEY=VALUE, and JSON makes an object of them */
};

struct column_spec {
    const char *key;   /* its name in JSON, CSV and TSV; NULL for a column of text reports only */
    const char *title; /* its heading in text reports; NULL to leave it out of them */
    enum column_type type;
    unsigned flags;
    unsigned decimals; /* of a number, in text reports */
    /* Adjacent columns with one group are an object in JSON, and GROUP_KEY in CSV and TSV. */
    const char *group;
};

union cell {
    const char *text;
    int64_t integer;
    uint64_t address;
    double number;
    bool flag;
    const int64_t *counts;
    const string_vector *texts;
};

struct column {
    struct column_spec spec;
    VECTOR(union cell) cells; /* these two may be shorter than the table */
    VECTOR(bool) present;
};

/* A zeroed table with its event_count set is empty. */
struct table {
    size_t event_count;
    VECTOR(struct column) columns;
    u32_vector keys;             /* one for each row; the view's header says what they index */
    VECTOR(struct tally) counts; /* for each row, self for every event and then total */
    string_vector notes;         /* printed under the rows, such as why there are none */
    size_t rows_left_out;        /* by --top and -l */
    /* Whatever the view's own text printer needs, released with the table. */
    void *extra;
    void (*free_extra)(void *extra);
    /* For a table that comes in parts: adds the next rows, or none at the end. */
    void (*add_next_rows)(struct table *table);
    struct arena arena;
};

static inline struct table table_for(const struct profile *profile)
{
    return (struct table){.event_count = profile->events.count};
}

void table_free(struct table *table);
#define AUTO_TABLE CLEANUP(table_free)

/* Each returns the index of the first column added. */
size_t table_add_column(struct table *table, struct column_spec spec);
size_t table_add_columns(struct table *table, const struct column_spec *specs, size_t count);
/* The column with that key and no group, or TABLE_NO_COLUMN. */
size_t table_find_column(const struct table *table, const char *key);
#define TABLE_NO_COLUMN SIZE_MAX

/* Copies one tally for each event from `self` and `total`; NULL gives zeros. Returns the row. */
size_t table_add_row(struct table *table, uint32_t key, const struct tally *self,
                     const struct tally *total);

static inline size_t table_row_count(const struct table *table)
{
    return table->keys.count;
}

static inline struct tally *table_self(const struct table *table, size_t row)
{
    return table->counts.items + row * 2 * table->event_count;
}

static inline struct tally *table_total(const struct table *table, size_t row)
{
    return table_self(table, row) + table->event_count;
}

/* NULL text and a number that is not finite leave the cell null. Counts are copied. */
void table_set_text(struct table *table, size_t row, size_t column, const char *text);
void table_set_texts(struct table *table, size_t row, size_t column, const string_vector *texts);
void table_set_integer(struct table *table, size_t row, size_t column, int64_t integer);
void table_set_address(struct table *table, size_t row, size_t column, uint64_t address);
void table_set_number(struct table *table, size_t row, size_t column, double number);
void table_set_flag(struct table *table, size_t row, size_t column, bool flag);
void table_set_counts(struct table *table, size_t row, size_t column, const int64_t *counts);

/* NULL for a null cell, and for TABLE_NO_COLUMN. */
const union cell *table_cell(const struct table *table, size_t row, size_t column);
const char *table_text(const struct table *table, size_t row, size_t column);

void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces the rows of a table that comes in parts with the next ones. False at its end. */
bool table_next_rows(const struct table *table);
/* Keeps just these rows, in this order. */
void table_keep(struct table *table, const uint32_t *rows, size_t count);

enum table_order {
    TABLE_BY_SELF,
    TABLE_BY_TOTAL,
};

/* Heaviest first in `event`. The other counts and then the cells break ties. */
void table_sort(struct table *table, size_t event, enum table_order order);
/* By the texts that a text report shows, from the left. Equal rows keep their order. */
void table_sort_by_name(struct table *table);
