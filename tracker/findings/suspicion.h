/* Warnings that watching the shaders may yet confirm or clear (command/watch.h). They are held back for a few
 * steps, and reported if it does neither. The fault handler may call all of this. */
#ifndef TRACKER_FINDINGS_SUSPICION_H
#define TRACKER_FINDINGS_SUSPICION_H

#include "tracker/findings/finding.h"

/* Takes over a finding that would now be reported. `subject` is its buffer or texture, and `pc` its command's
 * call site. */
void suspicion_hold(struct group *group, struct finding *finding, const void *subject, const void *pc);
/* Whether that finding is held back, or was dropped: either way it is not to be reported. */
bool suspicion_withholds(const struct group *group, const struct finding *finding);
/* An exact look at the same mistake has been had. */
void suspicion_settle(struct group *group, enum rule rule, const void *subject, const void *pc);
/* Reports those that have waited long enough, as a step ends; or `all` of them. */
void suspicions_release(struct group *group, bool all);
void suspicions_free(struct group *group);

#endif
