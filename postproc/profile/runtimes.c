#include "postproc/profile/runtimes.h"

#include "common/base/text.h"

static const struct code_runtime runtimes[] = {
    {"java", "java", "libjvm.so", "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
     "-XX:+PreserveFramePointer", "jcmd %u Compiler.perfmap"},
    {"node", "node", "libnode.so", "--perf-prof"},
};

static const char *program_of(const struct profile *profile, const struct profile_module *module)
{
    vector_each (process, &profile->processes)
        if (process->run == module->run && process->facts.pid == module->pid)
            return process->facts.command;
    return "";
}

/* A launcher may have any name. Its libraries tell only when one runtime was sampled. */
const struct code_runtime *runtime_of_module(const struct profile *profile,
                                             const struct profile_module *module)
{
    if (module->info.kind != MODULE_GENERATED)
        return NULL;
    const char *program = program_of(profile, module);
    const struct code_runtime *sampled = NULL;
    size_t count = 0, generators = 0;
    for (const struct code_runtime *each = runtimes; each < runtimes + COUNT_OF(runtimes); each++) {
        if (text_starts_with(program, each->program))
            return each;
        vector_each (other, &profile->modules) {
            if (text_starts_with(other->name, each->library)) {
                count += sampled != each;
                sampled = each;
            }
        }
    }
    vector_each (other, &profile->modules)
        generators += other->info.kind == MODULE_GENERATED && other->run == module->run;
    return count == 1 && generators == 1 ? sampled : NULL;
}
