/* A temporary directory of small files, such as a stand-in for /sys. */
#pragma once

struct scratch_tree {
    char root[256];
};

struct scratch_tree scratch_tree_new(void);
/* Creates the file at `path` below the root, and the directories that lead to it. */
void scratch_tree_put(const struct scratch_tree *tree, const char *path, const char *text);
void scratch_tree_remove(struct scratch_tree *tree);
#define AUTO_SCRATCH_TREE __attribute__((cleanup(scratch_tree_remove)))
