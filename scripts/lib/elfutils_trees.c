/* What the static libraries of elfutils 0.192 call and do not hold. They have no locks. */
#include <search.h>
#include <stddef.h>

typedef int comparer(const void *, const void *);

void *eu_tsearch(const void *key, void **root, comparer *compare);
void *eu_tfind(const void *key, void **root, comparer *compare);
void *eu_tdelete(const void *key, void **root, comparer *compare);
void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_node)(void *));

void *eu_tsearch(const void *key, void **root, comparer *compare)
{
    return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, comparer *compare)
{
    return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparer *compare)
{
    return tdelete(key, root, compare);
}

void eu_search_tree_init(void **root)
{
    *root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *))
{
    tdestroy(*root, free_node);
}
