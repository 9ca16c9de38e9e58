#include "postproc/profile/own_code.h"

#include "common/base/text.h"
#include "formats/trc/heap.h"

/* Each list ends with NULL. */
static const char *const system_folders[] = {
    "/lib/",       "/lib32/",     "/lib64/", "/usr/lib/", "/usr/lib32/",
    "/usr/lib64/", "/system/lib", "/apex/",  "[",         NULL};
/* Wherever they are installed. */
static const char *const runtime_libraries[] = {
    "libc.so",   "libc-",     "libm.so",    "libm-",       "libmvec",     "ld-linux",
    "ld-musl",   "ld64.so",   "libpthread", "libstdc++",   "libc++",      "libgcc_s",
    "libgomp",   "libomp",    "libiomp",    "libgfortran", "libifcore",   "libquadmath",
    "libmpi.so", "libmpi_",   "libmpich",   "libopen-pal", "libucp",      "libuct",
    "libjvm.so", "libpython", "libstd-",    "libjemalloc", "libtcmalloc", HEAP_LIBRARY_NAME,
    NULL};
static const char *const system_source_starts[] = {
    "/usr/include/", "/usr/lib/",      "/usr/lib64/", "/usr/share/go", "/usr/local/go/",
    "/rustc/",       "/usr/src/rustc", "/rust/deps/", "../sysdeps/",   NULL};
static const char *const system_source_parts[] = {
    "/include/c++/", "/lib/gcc/", "/lib/clang/", "/sysroot/usr/include/", "/rustlib/src/", NULL};
static const char *const python_parts[] = {"/lib/python3", "/lib64/python3", "/site-packages/",
                                           "<frozen ", NULL};
/* For code without lines. */
static const char *const runtime_names[] = {
    "std::", "__gnu_cxx::", "__cxxabiv1::", "__libc_", "runtime.", "_gfortran_", "GOMP_",
    "gomp_", "__kmp",       "__rust_",      "__rdl_",  "_Py",      NULL};
static const char *const rust_crates[] = {"core::", "alloc::", "std::", "hashbrown::", NULL};

bool own_code_has_module(const struct profile_module *module)
{
    enum module_kind kind = module->info.kind;
    if (kind != MODULE_INTERPRETED && (text_starts_with(module->name, "python3") ||
                                       text_has_any(module->info.path, python_parts)))
        return false;
    if (kind == MODULE_SHARED)
        return !text_starts_with_any(module->info.path, system_folders) &&
               !text_starts_with_any(module->name, runtime_libraries);
    return kind == MODULE_USER || kind == MODULE_GENERATED || kind == MODULE_INTERPRETED;
}

static bool is_system_source(const char *path)
{
    return text_has_any(path, system_source_parts) || text_has_any(path, python_parts) ||
           text_starts_with_any(path, system_source_starts);
}

/* A C++ program may well have a namespace "core" of its own. */
static bool is_rust(const char *mangled)
{
    size_t length = mangled ? strlen(mangled) : 0, hash = strlen("17h0123456789abcdefE");
    return length > hash &&
           (text_starts_with(mangled, "_R") || text_starts_with(mangled + length - hash, "17h"));
}

bool own_code_has_function(const struct profile *profile, uint32_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    const char *name = function->name ? function->name : "";
    return own_code_has_module(&profile->modules.items[function->module]) &&
           !(function->path && is_system_source(function->path)) &&
           !text_starts_with_any(name, runtime_names) && strcmp(name, "_start") &&
           !text_ends_with(name, "@plt") &&
           !(is_rust(function->mangled) &&
             text_starts_with_any(name + (*name == '<'), rust_crates));
}

uint32_t *own_code_of_stacks(const struct profile *profile)
{
    uint32_t *own = must_calloc(profile->stacks.count, sizeof *own);
    AUTO_FREE bool *is_own = must_calloc(profile->functions.count + 1, sizeof *is_own);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_own[i] = own_code_has_function(profile, i);
    own[PROFILE_STACK_ROOT] = own[PROFILE_STACK_CUT] = PROFILE_NONE;
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[i].location];
        uint32_t holder = profile_frames(profile, location)[location->frame_count - 1].function;
        own[i] = is_own[holder] ? holder : own[profile->stacks.items[i].parent];
    }
    return own;
}
