/*
 * Single-steps real programs and unwinds at every instruction, from the loader's first to the
 * last. A shadow stack, kept by watching calls and returns, says what each answer must be.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/options/options.h"
#include "collect/proc/task.h"
#include "collect/ptrace/registers.h"
#include "collect/unwind/unwind.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/target/host.h"
#include "common/target/proc_maps.h"

#define MAPPINGS_MAX 32
#define FRAMES_MAX 128

struct code {
    struct trc_keyed_mapping mapping; /* first, so that one leads to the other */
    struct trc_keyed_module module;
    char path[256];
};

struct call {
    uint64_t slot, address; /* where the return address is kept, and what it is */
};

struct child {
    pid_t pid;
    int memory, lent;
    struct code code[MAPPINGS_MAX];
    size_t code_count;
    uint8_t vdso[65536];
    struct call calls[FRAMES_MAX];
    size_t call_count;
    size_t steps, incomplete, wrong, in_generated;
};

static struct error *add_code(void *context, const struct proc_mapping *mapped)
{
    struct child *child = context;
    if (!mapped->executable || child->code_count == MAPPINGS_MAX)
        return NULL;
    struct code *code = &child->code[child->code_count++];
    snprintf(code->path, sizeof code->path, "%s", mapped->path);
    code->module = (struct trc_keyed_module){hash_bytes(code->path, strlen(code->path), 0)};
    code->module.info.path = code->path;
    code->module.info.kind = !*code->path                        ? MODULE_GENERATED
                             : text_ends_with(code->path, "app") ? MODULE_USER
                                                                 : MODULE_SHARED;
    code->mapping = (struct trc_keyed_mapping){1, &code->module, mapped->start,
                                               mapped->end - mapped->start, mapped->offset};
    return NULL;
}

static const struct trc_keyed_mapping *find(void *context, uint64_t address)
{
    struct child *child = context;
    for (size_t i = 0; i < child->code_count; i++)
        if (address - child->code[i].mapping.start < child->code[i].mapping.size)
            return &child->code[i].mapping;
    return NULL;
}

static bool lend_file(void *context, const struct trc_keyed_mapping *mapping,
                      struct elf_source *file)
{
    struct child *child = context;
    memory_close_at(&child->lent);
    if (mapping->module->info.path[0] == '/') {
        *file = (struct elf_source){.fd = open(mapping->module->info.path, O_RDONLY)};
        return (child->lent = file->fd) >= 0;
    }
    ssize_t size = pread(child->memory, child->vdso, MIN_OF(mapping->size, sizeof child->vdso),
                         (off_t)mapping->start);
    *file = elf_source_memory((struct bytes){child->vdso, (size_t)size});
    return size > 0;
}

/* Every return address of the shadow stack is among the frames, in order, and nothing else is. */
static bool agrees(const struct child *child, const struct trc_frame *frames, size_t count,
                   bool complete)
{
    size_t left = child->call_count;
    for (size_t i = 1; i < count; i++)
        if (frames[i].is_return && (!left || child->calls[--left].address != frames[i].address))
            return false;
    return !complete || left == 0;
}

static void check_step(struct child *child, struct unwinder *unwinder,
                       const struct thread_registers *registers)
{
    static uint8_t stack[UNWIND_STACK_MAX];
    uint64_t values[RECORD_REGISTERS_MAX];
    struct user_state user = registers_for_unwinding(child->pid, registers, values);
    struct unwind_registers state;
    assert_true(unwind_registers_from_perf(unwind_arch_named("x86_64"), user.abi,
                                           user.register_mask, values, &state));
    if (!find(child, state.pc)) {
        child->code_count = 0;
        assert_null(proc_maps_read((uint32_t)child->pid, add_code, child));
    }
    ssize_t size = pread(child->memory, stack, UNWIND_STACK_DEFAULT,
                         (off_t)registers_get(registers, registers->set->sp));
    struct unwind_space space = {child, find, lend_file};
    struct trc_frame frames[FRAMES_MAX];
    struct unwind_sample sample = {state, {stack, (size_t)size}};
    enum trc_cut cut;
    size_t count = unwind_stack(unwinder, &space, &sample, frames, FRAMES_MAX, &cut);
    bool complete = cut == TRC_CUT_NONE;
    bool right = agrees(child, frames, count, complete);
    const struct trc_keyed_mapping *leaf = frames[0].mapping;
    if (leaf->module->info.kind == MODULE_GENERATED) {
        child->in_generated++;
        return;
    }
    if (!right)
        print_message("wrong after %zu frames at %s+%#" PRIx64 "\n", count, leaf->module->info.path,
                      state.pc - leaf->start + leaf->offset);
    child->steps++;
    child->incomplete += !complete;
    child->wrong += !right;
}

static void watch_calls(struct child *child, const struct thread_registers *before,
                        const struct thread_registers *after)
{
    const struct register_set *set = after->set;
    uint64_t sp = registers_get(after, set->sp), from = registers_get(before, set->pc), top = 0;
    while (child->call_count && child->calls[child->call_count - 1].slot < sp)
        child->call_count--;
    assert_int_equal(pread(child->memory, &top, set->word, (off_t)sp), set->word);
    if (sp == registers_get(before, set->sp) - set->word && top > from && top - from <= 8 &&
        top != registers_get(after, set->pc))
        child->calls[child->call_count++] = (struct call){sp, top};
}

static void step_through(struct child *child)
{
    AUTO(unwinder) struct unwinder *unwinder = unwinder_new();
    struct thread_registers before, after;
    int status;
    child->memory = task_open(child->pid, 0, "mem");
    assert_true(registers_read(child->pid, &before));
    for (uintptr_t signal = 0;; before = after) {
        check_step(child, unwinder, &before);
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, child->pid, 0, signal), 0);
        assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
        if (!WIFSTOPPED(status))
            break;
        signal = WSTOPSIG(status) == SIGTRAP ? 0 : (uintptr_t)WSTOPSIG(status);
        assert_true(registers_read(child->pid, &after));
        watch_calls(child, &before, &after);
    }
    assert_int_equal(status, 0);
    memory_close_at(&child->memory);
    memory_close_at(&child->lent);
}

/* `*state` is a shell command that builds $APP from $SOURCE. */
static void every_instruction_unwinds(void **state)
{
    char directory[] = "/tmp/unwind-test-XXXXXX";
    if (strcmp(host_facts_read("").architecture, "x86_64") != 0) {
        print_message("needs an x86-64 machine\n");
        skip();
    }
    assert_non_null(mkdtemp(directory));
    char app[64], build[256];
    snprintf(app, sizeof app, "%s/app", directory);
    snprintf(build, sizeof build,
             "APP=%s SOURCE='-O2 -pthread tests/programs/stack_shapes.c'; (%s) 2>/dev/null", app,
             (const char *)*state);
    struct child *child = &(struct child){.lent = -1};
    int status = system(build);
    if (status == 0 && (child->pid = fork()) == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
            execle(app, app, "qsort,vdso,plt,signal,alloca,generated", "0", NULL, (char *[]){NULL});
        _exit(1);
    }
    bool runs = status == 0 && waitpid(child->pid, &status, 0) > 0 && WIFSTOPPED(status);
    if (runs)
        step_through(child);
    unlink(app);
    rmdir(directory);
    if (!runs) {
        print_message("this cannot be built or traced here\n");
        skip();
    }
    assert_true(child->steps > 5000 && child->in_generated > 0);
    assert_int_equal(child->wrong, 0);
    /* With glibc 2.31, 3% are cut. */
    assert_in_range(child->incomplete, 0, child->steps / (__GLIBC_PREREQ(2, 36) ? 100 : 25));
}

#define BUILT_BY(name, command)                                                                    \
    {                                                                                              \
        name, every_instruction_unwinds, NULL, NULL, (char[])                                      \
        {                                                                                          \
            command                                                                                \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUILT_BY("gcc, lazy binding", "gcc $SOURCE -Wl,-z,lazy -o $APP"),
        BUILT_BY("lld, whose stubs have no tables", "clang $SOURCE -fuse-ld=lld -o $APP"),
        BUILT_BY("static, with no index", "gcc $SOURCE -static -o $APP"),
        BUILT_BY("compressed .debug_frame",
                 "gcc $SOURCE -static -g -gz -fno-asynchronous-unwind-tables -o $APP"),
        BUILT_BY("32-bit", "i686-linux-gnu-gcc $SOURCE -static -o $APP"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
