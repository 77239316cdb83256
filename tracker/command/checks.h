/* Hands each event to the checks in checks/list.def. */
#ifndef TRACKER_COMMAND_CHECKS_H
#define TRACKER_COMMAND_CHECKS_H

#include "tracker/checks/check.h"

bool checks_outside(struct command *command, struct access *access);
void checks_access(struct command *command, struct access *access);
void checks_retire(struct use *use);
void checks_barrier(struct timeline *timeline, GLbitfield bits);
struct range checks_changed(struct buffer *buffer, struct range changes);
void checks_touched(const struct cpu_access *access);
void checks_unmap(struct buffer *buffer);
void checks_publish(struct buffer *buffer, struct range range);
void checks_discard(struct command *command, struct buffer *buffer, struct range range);
void checks_release(struct buffer *buffer);

#endif
