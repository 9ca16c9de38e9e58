/*
 * Module identity, which joins a trace to a snapshot, and the description of a module that both
 * formats share. docs/container.md defines how each tag is computed.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/cursor.h"

#define IDENTITY_BYTES_MAX 64
#define RUN_ID_SIZE 16
#define MODULE_SEGMENTS_MAX 4096

enum identity_tag {
    IDENTITY_NONE,       /* the file could not be read, so nothing may name it */
    IDENTITY_BUILD_ID,   /* bytes: the GNU build id */
    IDENTITY_CONTENT,    /* bytes: a hash of the load segments */
    IDENTITY_GENERATED,  /* bytes: run id and process serial */
    IDENTITY_UNVERIFIED, /* bytes: a hash of host and path */
    IDENTITY_KERNEL,     /* the kernel or one of its modules; bytes: the build id, where known */
};

/* A plain value. Fields that are unknown are zero. */
struct identity {
    enum identity_tag tag;
    uint8_t size;
    uint8_t bytes[IDENTITY_BYTES_MAX];
    uint64_t load_address; /* IDENTITY_KERNEL: _text, or the module's base, in that boot */
    /* IDENTITY_BUILD_ID: of where .text is, and in the low half of its bytes. */
    uint64_t code_digest;
    uint64_t symbols_digest; /* of .symtab's functions; for the kernel, of the start of kallsyms */
    uint64_t symbols_count;  /* how many went into the digest */
    bool has_debuglink;
    uint32_t debuglink_crc;
};

/* Bytes past IDENTITY_BYTES_MAX are dropped. */
struct identity identity_make(enum identity_tag tag, const void *bytes, size_t size);
struct identity identity_generated(const uint8_t run_id[RUN_ID_SIZE], uint64_t process_serial);
struct identity identity_unverified(const char *host, const char *path);

/* Every field is equal. */
bool identity_equal(const struct identity *a, const struct identity *b);
uint64_t identity_hash(const struct identity *identity);
/* Tag, bytes and code digest agree: the same code, perhaps stripped or loaded elsewhere. */
bool identity_same_code(const struct identity *a, const struct identity *b);
/* Whether names made for one are right for the other. Symmetric. */
bool identity_matches(const struct identity *a, const struct identity *b);
/* Appends a form for people, such as "build id 5f3a…", with every field that a match looks at. */
void identity_describe(const struct identity *identity, struct buffer *out);

enum module_kind {
    MODULE_UNKNOWN,
    MODULE_USER,   /* a process's main program */
    MODULE_SHARED, /* a library, or the vDSO */
    MODULE_KERNEL,
    MODULE_KMOD,
    MODULE_GENERATED,
    MODULE_INTERPRETED, /* see formats/trc/interpreted.h */
};

const char *module_kind_name(enum module_kind kind);

/*
 * File offsets [offset, offset + size) have the link-time addresses from `address` on. For a
 * kernel module, a segment is instead a named section at its run-time address.
 */
struct module_segment {
    uint64_t offset, address, size;
    uint32_t flags;   /* ELF's PF_X, PF_W and PF_R */
    const char *name; /* a kernel module's section; otherwise NULL or "" */
};

/* The strings and segments are borrowed. */
struct module_info {
    struct identity identity;
    enum module_kind kind;
    const char *path; /* on the target; "[vdso]", "[kernel]", "[generated]", "NAME.ko" */
    uint16_t machine; /* ELF's e_machine, or 0 */
    uint8_t bits;     /* 32 or 64, or 0 */
    bool big_endian;
    const struct module_segment *segments;
    size_t segment_count; /* 0 when they are unknown */
};

/* Whether the module's locations hold run-time addresses in place of file offsets. */
bool module_is_addressed(enum module_kind kind);
/* The address that snapshots use for a location's offset. False when no segment holds it. */
bool module_address_of(const struct module_info *module, uint64_t offset, uint64_t *address);
struct module_info module_copy(const struct module_info *module, struct arena *arena);
