/* File names. The caller frees what it is given. */
#ifndef REPORTS_LAUNCH_PATHS_H
#define REPORTS_LAUNCH_PATHS_H

#include <stdbool.h>

/* `name` in the folder of `path`. */
char *path_sibling(const char *path, const char *name);
/* Like realpath, but the file need not exist, even behind a link. Returns NULL with errno on failure. */
char *path_resolve(const char *given);
/* Whether both name one file, which need not exist yet. */
bool paths_coincide(const char *a, const char *b);
/* The file that execvp would run; NULL if there is none. */
char *path_of_program(const char *name);

#endif
