/* Paths inside a copy of another machine's root file system. */
#pragma once

#include "common/base/arena.h"

/*
 * The path on this machine, with every symbolic link followed as it would be after chroot(root):
 * neither an absolute link nor ".." leads out. The file need not exist. NULL for a loop of links.
 */
const char *sysroot_resolve(const char *root, const char *path, struct arena *arena);
