/*
 * Reads snapshots. Opening a file reads only its layers' headers; a block of names, lines or code
 * is decompressed when a question first needs it.
 *
 * A set holds the layers of any number of files, and a stack answers for one module from the
 * layers that match it, best first. Every string and byte returned lasts as long as the set. A set
 * and its stacks are for one thread at a time. Damage costs only the damaged block or layer, and
 * adds a warning to the set.
 */
#pragma once

#include "common/base/vector.h"
#include "formats/syms/syms.h"

struct syms_set;
struct syms_layer;

struct syms_set *syms_set_new(void);
void syms_set_free(struct syms_set *set);
DEFINE_AUTO(syms_set, syms_set_free)

/*
 * Adds the layers of the file or pipe `fd`, which the caller may close afterwards. An empty file,
 * another kind of file and a newer format are errors.
 */
struct error *syms_set_add(struct syms_set *set, int fd, const char *name) MUST_CHECK;
size_t syms_set_layer_count(const struct syms_set *set);
struct syms_layer *syms_set_layer(const struct syms_set *set, size_t index);
/* Lookups may add to these, so read them last. */
const string_vector *syms_set_warnings(const struct syms_set *set);

/* How far syms_set_read_ahead() has come. It starts zeroed. */
struct syms_read_ahead {
    size_t layer, kind, block;
};

/*
 * For a spare core: decompresses one more block of the names and lines that were captured for a
 * trace, which a report of it will need. False when there is none. It changes no answer or warning.
 */
bool syms_set_read_ahead(struct syms_set *set, struct syms_read_ahead *at);

const struct syms_header *syms_layer_header(const struct syms_layer *layer);
/* Equal for layers that differ in nothing but `created`. */
uint64_t syms_layer_digest(const struct syms_layer *layer);
/* Whether every block is there, with its checksum. */
bool syms_layer_is_whole(const struct syms_layer *layer);
/* Appends the layer's chunks as they are stored. */
struct error *syms_layer_copy(struct syms_layer *layer, struct buffer *out) MUST_CHECK;
/* The same without its code bytes. */
struct error *syms_layer_copy_without_code(struct syms_layer *layer, struct buffer *out) MUST_CHECK;

struct syms_stack_entry {
    struct syms_layer *layer;
    uint64_t shift;     /* added to an address to get the layer's: a kernel's slide, undone */
    bool other_symbols; /* its file has the module's code and another symbol table */
};

struct syms_stack {
    VECTOR(struct syms_stack_entry) layers; /* best first */
};

/* The stack is empty when no layer matches. Layers added to the set later are not in it. */
void syms_stack_open(struct syms_set *set, const struct identity *identity,
                     struct syms_stack *stack);
void syms_stack_free(struct syms_stack *stack);
#define AUTO_SYMS_STACK CLEANUP(syms_stack_free)

struct syms_function {
    uint64_t start, end;
    const char *name; /* NULL for a range with no name */
    const char *path; /* or NULL */
    uint32_t flags;
    uint64_t owner; /* for a cold part, the start of its function; else 0 */
    struct syms_interval when;
    const struct syms_header *from;
};

/* The function at `address` at `time`. A name in any layer outranks a range without one. */
bool syms_find_function(const struct syms_stack *stack, uint64_t address, uint64_t time,
                        struct syms_function *function);
/* Appends the names that the layer which names `address` mentions there. */
void syms_find_mentions(const struct syms_stack *stack, uint64_t address, enum syms_mention kind,
                        string_vector *names);
/* Calls `visit` for every function of every layer, which decompresses all of them. */
void syms_each_function(const struct syms_stack *stack,
                        void (*visit)(void *context, const struct syms_function *function),
                        void *context);
/* The first moment after `time` at which the function at `address` changes, or UINT64_MAX. */
uint64_t syms_next_change(const struct syms_stack *stack, uint64_t address, uint64_t time);

struct syms_frame {
    const char *name;                  /* from the debug information, still mangled; or NULL */
    const char *decl_path;             /* or NULL */
    const char *path;                  /* or NULL */
    uint32_t line;                     /* or 0 */
    uint32_t discriminator, decl_line; /* or 0 */
};

/* Reuse one for many lookups, and vector_free() its frames at the end. */
struct syms_lines {
    /* Innermost first. The last is the function that holds the code; the others are inlined. */
    VECTOR(struct syms_frame) frames;
    uint64_t start, end;  /* the addresses that share this answer */
    const char *producer; /* the compiler, perhaps with its options; or NULL */
    /* False where the snapshot's writer kept no discriminators, decl_lines and producers. */
    bool has_compiler_facts;
    const struct syms_header *from;
};

bool syms_find_lines(const struct syms_stack *stack, uint64_t address, uint64_t time,
                     struct syms_lines *lines);

/*
 * Appends the stored bytes from `address` on, up to `size` of them or the first that is missing,
 * and returns how many.
 */
size_t syms_read_code(const struct syms_stack *stack, uint64_t address, size_t size, uint64_t time,
                      struct buffer *out);

struct syms_code {
    uint64_t start;
    struct bytes bytes;
    uint32_t flags;
};

/* The stored run of bytes that holds `address`. */
bool syms_find_code(const struct syms_stack *stack, uint64_t address, uint64_t time,
                    struct syms_code *code);
/* Whether any layer looked for `detail` at `address`: "has none" as against "not captured". */
bool syms_covers(const struct syms_stack *stack, uint64_t address, enum syms_detail detail);

bool syms_find_text(const struct syms_stack *stack, const char *path, struct bytes *text,
                    bool *changed);
bool syms_find_checksum(const struct syms_stack *stack, const char *path,
                        uint8_t md5[SYMS_MD5_SIZE]);
