#include "tracker/twins.h"
#include "tracker/overlap.h"

enum { MAX_TRIED = 2 * MAX_DEPTH, TABLE_BITS = 16, TABLE_SIZE = sizeof(struct use *) << TABLE_BITS };

static ALWAYS_INLINE bool is_twin(const struct use *use, const struct timeline *timeline,
                                  const struct access *access)
{
    return use->piece_count == 1 && piece_equal(use->pieces, &access->piece) &&
           origin_equal(&use->origin, &access->origin) && use->batch->timeline == timeline &&
           use_has_indices_of(use, access);
}

/* What a slot holds may be any use, or a spare one. */
static struct use **slot_of(const struct buffer *buffer, const struct access *access)
{
    const uint64_t key[] = {(uintptr_t)buffer ^ (uintptr_t)access->origin.shape << 7, access->piece.begin,
                            access->piece.index_offset ^ (uintptr_t)access->origin.call.pc << 7};
    return &buffer->group->twins[hash_bytes(key, sizeof key) >> (32 - TABLE_BITS)];
}

ALWAYS_INLINE struct use *twins_guess(const struct buffer *buffer, const struct timeline *timeline,
                                      const struct access *access)
{
    struct use *use = buffer->flight->recent;
    if (!use || is_twin(use, timeline, access))
        return use;
    if (!use->reuses || !buffer->group->twins)
        return NULL;
    use = *slot_of(buffer, access);
    return use && use->buffer == buffer && is_twin(use, timeline, access) ? use : NULL;
}

OUT_OF_LINE struct use *twins_search(const struct buffer *buffer, const struct timeline *timeline,
                                     const struct access *access)
{
    struct group *group = buffer->group;
    struct use *use = use_tree_from(&buffer->flight->tree, access->piece.begin);
    for (unsigned tried = 0; use && use->range.begin == access->piece.begin && tried < MAX_TRIED; tried++) {
        if (is_twin(use, timeline, access)) {
            if (group->twins || (group->twins = host_try_alloc(TABLE_SIZE)))
                *slot_of(buffer, access) = use;
            return use;
        }
        use = use_tree_after(use);
    }
    return NULL;
}

void twins_forget(struct group *group)
{
    host_free((void *)group->twins, TABLE_SIZE);
}
