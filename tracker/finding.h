/* Turns a verdict into a finding record: one for each mistake, with a count. A known one costs a look-up. */
#ifndef TRACKER_FINDING_H
#define TRACKER_FINDING_H

#include "tracker/state/buffer.h"

/* The buffer that a finding is about. A copy can outlive the buffer, given its own label. */
struct subject {
    struct group *group;
    GLuint name;
    uint64_t size;
    const char *label;
    const struct stack *creation, *map;
    const void *creation_pc, *map_pc;
};

struct subject finding_subject(const struct buffer *buffer);

/* A GL call at fault; `buffer` may be NULL. The text gives the cause in words. */
__attribute__((format(printf, 5, 6))) void finding_invalid(struct context *context, enum rule rule,
                                                           struct call call, const struct buffer *buffer,
                                                           const char *format, ...);
/* The same for a call that was made earlier. */
void finding_at_site(struct group *group, enum rule rule, const struct site *site, const char *detail);
/* A CPU access that collides with a use. `witness` is NULL when comparing found it. */
void finding_race(struct use *use, enum rule rule, struct range range, const struct witness *witness);
/* How often a race on this use's command has come up, and whether that is so often that an exact count no
 * longer matters. */
uint64_t finding_count(const struct use *use, enum rule rule);
bool finding_is_common(const struct use *use, enum rule rule);
/* A missing flush or barrier for the bytes of a use. */
void finding_visibility(struct use *use, enum rule rule, struct range range);
/* A mapped pointer that was used against its rights. */
void finding_misuse(struct buffer *buffer, enum rule rule, struct range range, const struct witness *witness);
void finding_pointer(const struct subject *subject, enum rule rule, struct range range,
                     const struct witness *witness);
void finding_forget_all(struct group *group);

#endif
