#include "collect/import/locator.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/output/trace_output.h"
#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "common/machine/machine.h"
#include "common/target/elf_image.h"
#include "common/target/host.h"
#include "common/target/kernel.h"
#include "common/target/proc_maps.h"
#include "common/target/sysroot.h"

#define VDSO_PATH "[vdso]"
#define X86_TEXT_ALIGNMENT 0x100000

/* One module, while its file is looked for. */
struct wanted {
    struct module_info *info;
    struct arena *storage;
    int fd;
};

/* Takes over `fd`, and keeps it if it is the module's file. */
static bool offer(struct wanted *wanted, int fd)
{
    AUTO_CLOSE int candidate = fd;
    struct module_info *info = wanted->info;
    struct elf_image image;
    if (fd < 0 ||
        error_discard(
            elf_image_read(elf_source_file(fd, 0), ELF_HEADERS_ONLY, wanted->storage, &image)) ||
        image.debug_only)
        return false;
    if (info->identity.tag == IDENTITY_BUILD_ID) {
        if (!identity_same_code(&info->identity, &image.module.identity))
            return false;
        info->segments = image.module.segments;
        info->segment_count = image.module.segment_count;
    }
    info->machine = image.module.machine;
    info->bits = image.module.bits;
    info->big_endian = image.module.big_endian;
    wanted->fd = take_fd(&candidate);
    return true;
}

static int open_path(const char *path)
{
    int fd = -1;
    return !path || error_discard(input_open_regular(path, 0, &fd, NULL)) ? -1 : fd;
}

static int open_in_sysroot(const struct locator *locator, const char *path)
{
    const char *sysroot = session_options(locator->session)->sysroot;
    AUTO_ARENA struct arena arena = {0};
    return sysroot && path[0] == '/' ? open_path(sysroot_resolve(sysroot, path, &arena)) : -1;
}

/* perf record keeps a copy of every file that it saw samples in, the vDSO included. */
static int open_in_perf_cache(const struct module_info *info)
{
    const char *home = getenv("HOME");
    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s/.debug/.build-id/", home ? home : "");
    for (size_t i = 0; i < info->identity.size; i++)
        buffer_printf(&path, i == 0 ? "%02x/" : "%02x", info->identity.bytes[i]);
    if (input_is_directory(buffer_text(&path)))
        buffer_append_text(&path, info->path[0] == '[' ? "/vdso" : "/elf");
    return open_path(buffer_text(&path));
}

static struct error *note_vdso(void *context, const struct proc_mapping *mapping)
{
    if (strcmp(mapping->path, VDSO_PATH) == 0)
        *(struct proc_mapping *)context = *mapping;
    return NULL;
}

static int open_own_vdso(void)
{
#ifdef SYS_memfd_create
    struct proc_mapping vdso = {0};
    AUTO_CLOSE int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int copy = (int)syscall(SYS_memfd_create, "vdso", 1);
    if (error_discard(proc_maps_read((uint32_t)getpid(), note_vdso, &vdso)) || !vdso.start)
        return -1;
    size_t size = (size_t)(vdso.end - vdso.start);
    AUTO_FREE void *image = must_malloc(size);
    if (!error_discard(input_read_at(memory, vdso.start, image, size)) &&
        !error_discard(output_write_fd(copy, image, size)))
        return take_fd(&copy);
#endif
    return -1;
}

static bool find_verified(struct locator *locator, struct wanted *wanted)
{
    const struct module_info *info = wanted->info;
    struct bytes build_id = {info->identity.bytes, info->identity.size};
    bool is_vdso = strcmp(info->path, VDSO_PATH) == 0;
    return offer(wanted, open_in_sysroot(locator, info->path)) ||
           offer(wanted, is_vdso ? open_own_vdso() : open_path(info->path)) ||
           offer(wanted, open_in_perf_cache(info)) ||
           (locator->run->stacks != TRC_STACKS_NONE &&
            offer(wanted, open_path(file_search_by_build_id(&locator->search, build_id))));
}

static bool has_changed(const struct locator *locator, const struct record_mmap *mapped,
                        const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           ((mapped->inode && mapped->inode != status.st_ino) ||
            (locator->written_at && status.st_mtime > locator->written_at));
}

/* Keeps gensyms from taking today's file by its path: only a file that the user gave will do. */
static void disown_path(const struct locator *locator, struct wanted *wanted)
{
    struct elf_image image;
    bool given =
        wanted->fd >= 0 && !error_discard(elf_image_read(elf_source_file(wanted->fd, 0),
                                                         ELF_IDENTIFY, wanted->storage, &image));
    wanted->info->identity = given ? image.module.identity : (struct identity){IDENTITY_NONE};
    session_warn(
        locator->session,
        "%s has changed since it was recorded, and the recording has no build id for it; %s",
        wanted->info->path,
        given ? "the file that was given for it is used unverified"
              : "to name it, import again with -S and the directory of the old file");
}

static bool find_unverified(struct locator *locator, const struct record_mmap *mapped,
                            struct wanted *wanted)
{
    const char *path = wanted->info->path;
    if (strcmp(path, VDSO_PATH) == 0)
        return locator->same_kernel && (mapped->start > UINT32_MAX) == (sizeof(void *) == 8) &&
               offer(wanted, open_own_vdso());
    bool is_here = locator->same_host && path[0] == '/';
    bool changed = is_here && has_changed(locator, mapped, path);
    bool named =
        offer(wanted, open_in_sysroot(locator, path)) ||
        ((changed || locator->run->stacks != TRC_STACKS_NONE) &&
         offer(wanted, open_path(file_search_by_name(&locator->search, text_base_name(path)))));
    if (changed)
        disown_path(locator, wanted);
    return named || (is_here && !changed && offer(wanted, open_path(path)));
}

/* perf marks the kernel's place with the address of a symbol, whose name ends the path. */
static uint64_t kernel_text(const struct locator *locator, const struct record_mmap *mapped)
{
    if (text_ends_with(mapped->path, "]_text"))
        return mapped->offset;
    bool is_x86 = text_ends_with(locator->run->architecture, "86") ||
                  text_equal(locator->run->architecture, "x86_64");
    return is_x86 ? mapped->offset - mapped->offset % X86_TEXT_ALIGNMENT : 0;
}

static void identify_kernel(const struct locator *locator, const struct record_mmap *mapped,
                            struct bytes build_id, struct module_info *info)
{
    if (info->kind == MODULE_KMOD) {
        AUTO_BUFFER struct buffer name = {0};
        recording_module_name(mapped->path, &name);
        info->identity = kernel_module_identity(buffer_text(&name), build_id, mapped->start);
        return;
    }
    info->identity = identity_make(IDENTITY_KERNEL, build_id.data, build_id.size);
    info->identity.load_address = kernel_text(locator, mapped);
}

static void carry_names(struct locator *locator, const struct record_mmap *mapped,
                        struct module_info *info, struct arena *storage)
{
    const struct simpleperf_file *file = simpleperf_find(&locator->recording->symbols, info);
    if (!file || locator->failure)
        return;
    /* One segment is enough, since all of a file's code lies at one distance from its offsets. */
    uint64_t offset = file->offset == UINT64_MAX ? mapped->offset : file->offset;
    struct module_segment code = {offset, file->address, UINT32_MAX, PF_R | PF_X};
    if (file->kind != SIMPLEPERF_KERNEL && !info->segment_count) {
        info->segments = arena_copy(storage, &code, sizeof code);
        info->segment_count = 1;
    }
    struct trc_file names = {info->identity, TRC_FILE_PERF_MAP, "simpleperf's recording", 0,
                             buffer_bytes(&file->names)};
    struct trace_output *output = session_output(locator->session);
    if (trace_output_may_attach(output, names.bytes.size, "simpleperf's table of names"))
        locator->failure = trace_output_add_file(output, &names);
}

static int locate(void *context, const struct record_mmap *mapped, struct module_info *info,
                  struct arena *storage)
{
    struct locator *locator = context;
    bool in_kernel = info->kind == MODULE_KERNEL || info->kind == MODULE_KMOD;
    struct bytes build_id = {mapped->build_id, mapped->build_id_size};
    /* perf's list has the vDSO of its own word size only. */
    bool is_other_vdso = strcmp(info->path, VDSO_PATH) == 0 && mapped->start <= UINT32_MAX &&
                         strstr(locator->run->architecture, "64");
    if (!build_id.size)
        build_id = recording_build_id(locator->recording, is_other_vdso ? "[vdso32]" : mapped->path,
                                      in_kernel);
    if (in_kernel) {
        machine_named(locator->run->architecture, &info->machine, &info->bits);
        info->big_endian = locator->recording->big_endian;
        identify_kernel(locator, mapped, build_id, info);
        carry_names(locator, mapped, info, storage);
        return -1;
    }
    struct wanted wanted = {info, storage, -1};
    info->identity = build_id.size ? identity_make(IDENTITY_BUILD_ID, build_id.data, build_id.size)
                                   : identity_unverified(locator->run->host, info->path);
    bool found =
        build_id.size ? find_verified(locator, &wanted) : find_unverified(locator, mapped, &wanted);
    if (!found && locator->missing_count++ == 0)
        locator->first_missing = must_strdup(info->path);
    carry_names(locator, mapped, info, storage);
    return wanted.fd;
}

struct module_locator locator_start(struct locator *locator, struct session *session,
                                    const struct recording *recording, const struct trc_run *run,
                                    int64_t written_at)
{
    struct host_facts here = host_facts_read("");
    *locator = (struct locator){
        .session = session,
        .recording = recording,
        .run = run,
        .written_at = written_at,
        .same_host = text_equal(recording->host, here.name),
        .search.directories = &session_options(session)->search_path,
    };
    locator->same_kernel = locator->same_host && text_equal(recording->release, here.release);
    return (struct module_locator){locate, locator};
}

void locator_report(const struct locator *locator)
{
    if (!locator->missing_count || locator->run->stacks != TRC_STACKS_CFI)
        return;
    AUTO_FREE char *others = must_format(" and %zu other file%s", locator->missing_count - 1,
                                         locator->missing_count == 2 ? "" : "s");
    session_warn(locator->session,
                 "stacks are cut at %s%s, of which there is no matching copy here; import again "
                 "with -S DIR or --sysroot DIR",
                 locator->first_missing, locator->missing_count > 1 ? others : "");
}

void locator_free(struct locator *locator)
{
    file_search_free(&locator->search);
    free(locator->first_missing);
    error_free(locator->failure);
}
