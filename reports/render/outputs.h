/* The report files that the options ask for. A regular file is replaced atomically, during the run too; a
 * pipe, a device or an inherited descriptor is written once, at the end. */
#ifndef REPORTS_RENDER_OUTPUTS_H
#define REPORTS_RENDER_OUTPUTS_H

#include "reports/collect/report.h"

enum { MAX_OUTPUTS = 5 };

struct output {
    const char *path; /* as the user gave it */
    char *target;     /* the regular file behind any links; NULL for a stream */
    void (*render)(FILE *file, const struct report *report);
    bool failed;
};

struct outputs {
    struct output items[MAX_OUTPUTS];
    size_t count;
};

/* Complains if a report or the log would replace another of them, or a file that the run needs. `program`
 * may be NULL. */
bool outputs_clash(const struct options *options, const char *program);

/* Checks, without changing them, that the files can be written, and complains if not. Either way, call
 * outputs_free. */
bool outputs_prepare(struct outputs *outputs, const struct options *options);

/* A file that cannot be written when the report is complete becomes a failure of the report. */
void outputs_write_files(struct outputs *outputs, struct report *report);
void outputs_write_streams(struct outputs *outputs, struct report *report);

/* Opens `path` for appending. If it is the launcher's stdout or stderr, the descriptor is shared, and
 * *inherited is set. Returns -1 with errno on failure. */
int output_open_stream(const char *path, bool *inherited);

void outputs_free(struct outputs *outputs);

#endif
