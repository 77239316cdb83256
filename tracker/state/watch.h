/* Watching one draw or dispatch: it runs with a copy of its shaders that records what they touch. The host
 * provides these. The lock is held, and dropped meanwhile. Not for the fault handler. */
#ifndef TRACKER_STATE_WATCH_H
#define TRACKER_STATE_WATCH_H

#include "tracker/state/program.h"

/* What one expression of a shader did to one member. Only resources with `needs_watch` are touched: of the
 * others, what the compiler said holds for a watched command too. All of it lasts as long as the callback. */
struct touch {
    const struct resource *resource;
    uint8_t uses; /* one of RESOURCE_READS, RESOURCE_STORES and RESOURCE_ATOMICS */

    /* Element i of `count` lies at offset + i * stride from the start of the binding, is `width` <= stride
     * bytes wide, and was touched if bit i % 8 of mask[i / 8] is set; no mask means all. All lie inside the
     * binding. The units of a buffer texture or buffer image are texels. Any other image has one element. */
    uint64_t offset;
    uint32_t stride, width;
    uint64_t count;
    const uint8_t *mask;
    uint32_t first; /* the shader's index of element 0, where `member` has one "[]" */
    bool exact;     /* false if the elements only enclose what was touched */
    bool copied; /* the member is part of a struct or array that was read whole, and may have gone unused */

    GLenum component; /* 0 for texels */
    uint32_t components;
    const char *member; /* "bones[].pose", or "rows[*].cells[*]" with several indices */

    /* A touch of its own, with no elements. `length` is that of the array, or what fits in the binding. */
    bool out_of_bounds;
    int64_t index;
    uint64_t length;

    const char *where; /* vertex shader "label or file", line 12: bones[bone.x] */
};

/* Just before the command is forwarded, with its programs inspected. False where it cannot be watched; that
 * is then listed. After true, host_watch_end must follow. */
bool host_watch_begin(struct context *context, unsigned stages);
/* After the command was forwarded: restores the state, waits, and calls `touched` with the lock held. */
void host_watch_end(struct context *context, void (*touched)(struct context *, const struct touch *, void *),
                    void *data);

#endif
