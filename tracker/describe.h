/* The words and the picture of a finding: what the command took the bytes for, and what became of them. */
#ifndef TRACKER_DESCRIBE_H
#define TRACKER_DESCRIBE_H

#include "tracker/state/buffer.h"

void describe_role(struct finding *finding, struct use *use, uint64_t offset);
/* Decodes the first change in `range` through the command's own format. The mirror must still be old. */
void describe_damage(struct finding *finding, struct use *use, struct range range);
void describe_events(struct finding *finding, const struct use *use, struct moment moment,
                     struct range collision);
void describe_extent(struct finding *finding, struct range collision);

#endif
