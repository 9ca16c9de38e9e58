/* Removes temporary files when a signal, such as that of Ctrl-C, ends the program. */
#pragma once

/* As mkostemp() with O_CLOEXEC. Signals that are ignored or handled are left as they are. */
int leftovers_create(char *pattern);
/* The file has been renamed or removed. */
void leftovers_forget(const char *path);
