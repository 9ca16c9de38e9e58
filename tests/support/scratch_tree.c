#include "tests/support/scratch_tree.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/memory.h"

struct scratch_tree scratch_tree_new(void)
{
    struct scratch_tree tree;
    const char *parent = getenv("TMPDIR");
    snprintf(tree.root, sizeof tree.root, "%s/tprof-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(tree.root))
        abort();
    return tree;
}

void scratch_tree_put(const struct scratch_tree *tree, const char *path, const char *text)
{
    AUTO_FREE char *whole = must_format("%s/%s", tree->root, path);
    for (char *slash = whole + strlen(tree->root); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(whole, 0700);
        *slash = '/';
    }
    FILE *file = fopen(whole, "w");
    if (!file || fputs(text, file) < 0 || fclose(file))
        abort();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_tree_remove(struct scratch_tree *tree)
{
    nftw(tree->root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
