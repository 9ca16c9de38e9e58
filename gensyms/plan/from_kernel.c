#include "gensyms/plan/from_kernel.h"

#include "common/target/kernel.h"

static void add_whole(struct plan *plan, const struct module_info *info)
{
    plan_add(plan, info)->everything = true;
}

void plan_from_running_kernel(struct plan *plan)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR kernel_module_vector modules = {0};
    struct module_info info = kernel_describe("");
    add_whole(plan, &info);
    kernel_list_modules("", &arena, &modules);
    vector_each (module, &modules) {
        info = kernel_describe_module("", module, &arena);
        add_whole(plan, &info);
    }
}

void plan_from_kallsyms(struct plan *plan, const struct kallsyms_table *table)
{
    struct module_info info = {.identity =
                                   kallsyms_identity(&table->start, (struct bytes){0}, NULL),
                               .kind = MODULE_KERNEL,
                               .path = KERNEL_MODULE_PATH};
    add_whole(plan, &info);
    vector_each (name, &table->modules.strings) {
        uint64_t base = kallsyms_table_module_base(table, *name);
        if (!base)
            continue;
        AUTO_FREE char *path = must_format("%s.ko", *name);
        info = (struct module_info){kernel_module_identity(*name, (struct bytes){0}, base),
                                    MODULE_KMOD, path};
        add_whole(plan, &info);
    }
}
