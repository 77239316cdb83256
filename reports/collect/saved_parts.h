/* Reads the findings, gaps and streams of one saved report, in which nothing is trusted. */
#ifndef REPORTS_COLLECT_SAVED_PARTS_H
#define REPORTS_COLLECT_SAVED_PARTS_H

#include "reports/collect/report.h"
#include <jansson.h>

struct reader {
    struct report *report;
    struct process *process;
    const char *folder; /* its working folder; "" if not known */
    json_t *variants;   /* how many of its findings had each key */
    char problem[512];  /* the first one */
};

void reader_fail(struct reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A member that is missing or null gives 0, "" or NULL. So does one of another type, which is a problem. */
uint64_t member_number(struct reader *reader, json_t *object, const char *name);
const char *member_text(struct reader *reader, json_t *object, const char *name); /* shared */
json_t *member_array(struct reader *reader, json_t *object, const char *name);
json_t *member_object(struct reader *reader, json_t *object, const char *name);
void member_strings(struct reader *reader, json_t *object, const char *name, struct strings *strings);

void saved_finding_load(struct reader *reader, json_t *object, bool suppressed);
void saved_gap_load(struct reader *reader, json_t *object, bool suppressed);
void saved_stream_load(struct reader *reader, json_t *object);

#endif
