/* Turns a verdict into a finding record: one for each mistake, with a count. A known one costs a look-up. The
 * fault handler may call all of this but the functions that take a call or a command. */
#ifndef TRACKER_FINDINGS_FINDING_H
#define TRACKER_FINDINGS_FINDING_H

#include "tracker/access/use.h"

/* Mistakes differ if their rules, the callers of their calls, or their buffers do. Buffers are the same if
 * they were made in the same place, and their labels differ only in numbers. */
struct finding_key {
    uintptr_t rule, label;
    const struct stack *stack, *creation;
    const void *more;
};

struct known_finding {
    struct finding_key key;
    uint32_t id;
    uint32_t hunt_budget;
    enum cause cause;       /* as the fences tell it */
    uint32_t trapped_frame; /* of the latest witness */
    uint64_t count;
    struct finding *record;        /* kept only where later occurrences can add to it */
    struct known_finding *variant; /* another mistake with the same key */
    struct known_finding *next;
    UT_hash_handle hh;
};

struct findings {
    struct known_finding *table, *all, *recent;
    struct suspicion *suspicions; /* suspicion.c */
    uint32_t stream_records;
    struct deleted_name {
        GLuint name;
        const struct stack *stack;
    } * deleted; /* the latest for each remainder of the name */
};

/* `buffer` may be NULL. */
struct finding_key finding_key(enum rule rule, const struct stack *stack, const struct buffer *buffer);
/* A new one has an empty record. */
struct known_finding *finding_obtain(struct group *group, struct finding_key key);
struct known_finding *finding_add_variant(struct group *group, struct known_finding *last);
/* Returns whether this is the first occurrence. */
bool finding_count(struct known_finding *known);
void findings_free(struct group *group);

/* Counts a finding about a call that is being made. Returns a record to fill in and pass to finding_end, or
 * NULL where it has one already. */
struct finding *finding_begin(struct context *context, struct call call, struct finding_key key);
/* The same for the bytes `range` of an access, whose piece is resolved there. An access gets only one. */
struct finding *finding_begin_access(struct command *command, enum rule rule, struct access *access,
                                     struct range range);
/* The same for a call that was made earlier. */
struct finding *finding_begin_earlier(struct group *group, struct call call, struct finding_key key);
void finding_end(struct finding *finding);
/* All in one for an invalid call; `buffer` may be NULL. The text gives the cause in words and, after a
 * newline, any advice that fits better than the rule's. */
__attribute__((format(printf, 5, 6))) void finding_invalid(struct context *context, enum rule rule,
                                                           struct call call, const struct buffer *buffer,
                                                           const char *format, ...);
/* The same for a call that lacks its buffer, perhaps through a `deletion`; and for one whose target has none,
 * or is no target.
 */
__attribute__((format(printf, 4, 5))) void finding_no_buffer(struct context *context, struct call call,
                                                             const struct stack *deletion, const char *format,
                                                             ...);
void finding_unbound(struct context *context, struct call call, GLenum target);

/* Where a name was deleted; NULL if that is not known. */
void finding_note_deletion(const struct buffer *buffer);
const struct stack *finding_deletion_of(const struct group *group, GLuint name);
/* Puts the lack of a buffer down to that call; does nothing for NULL. */
void finding_set_deletion(struct finding *finding, const struct stack *deletion);

void finding_set_buffer(struct finding *finding, const struct buffer *buffer, struct range range);
/* The buffer, the command and the picture, for the bytes `range` of a use as it was issued at `moment`. */
void finding_set_use(struct finding *finding, const struct use *use, struct moment moment,
                     struct range range);
/* Does nothing for NULL. */
void finding_set_stack(struct finding *finding, enum stack_kind kind, const struct stack *stack);
/* Takes a better witness than the finding has. Returns whether it did. */
bool finding_improve_witness(struct finding *finding, const struct witness *witness);

#endif
