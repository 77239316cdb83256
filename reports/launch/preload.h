/* Finds libglsan.so beside the program and names it in the environment. */
#ifndef REPORTS_LAUNCH_PRELOAD_H
#define REPORTS_LAUNCH_PRELOAD_H

#include <stdbool.h>

struct preload {
    char *library;     /* as LD_PRELOAD takes it; may hold $LIB */
    char *link_folder; /* a private folder, when the library's own path cannot stand in LD_PRELOAD */
};

/* Complains on failure. Either way, call preload_remove. */
bool preload_prepare(struct preload *preload);

/* Call it in the child. */
void preload_export(const struct preload *preload);

void preload_remove(struct preload *preload);

#endif
