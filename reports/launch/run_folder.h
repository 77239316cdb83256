/* The private folder through which checked processes reach the launcher; record.h describes its files. */
#ifndef REPORTS_LAUNCH_RUN_FOLDER_H
#define REPORTS_LAUNCH_RUN_FOLDER_H

#include "reports/collect/report.h"
#include <dirent.h>

struct run_folder {
    char *path;
    DIR *listing;
    int control_fd;
    struct watched *journals;
};

/* Complains on failure. Either way, call run_folder_remove. */
bool run_folder_create(struct run_folder *folder, const struct options *options);

/* Names the folder in the environment and leaves a descriptor open for it. Call it in the child. */
void run_folder_export(const struct run_folder *folder);

/* Reads what is new into the report; returns whether there was anything but counts. */
bool run_folder_read(struct run_folder *folder, struct report *report);

/* Not 0 when a process waits to halt until its finding is printed. Read and print, then release it. */
uint32_t run_folder_halts(const struct run_folder *folder);
void run_folder_release_halts(const struct run_folder *folder, uint32_t halts, struct report *report);

/* The last read. It also tells the run around this one, if any, that GL was used. */
void run_folder_finish(struct run_folder *folder, struct report *report);

void run_folder_remove(struct run_folder *folder);

#endif
