/* The kernel does not fault on a protected page; it fails the call. So what a system call is about to touch
 * is opened, and no thread protects it until the call has returned. A signal handler may call all of this. */
#ifndef SHIM_TRAPS_KERNEL_H
#define SHIM_TRAPS_KERNEL_H

#include "shim/traps/regions.h"

/* Starts with only `pc` set. */
struct kernel_call {
    const void *pc;
    struct call_bytes *bytes; /* NULL while it has touched no region */
};

void kernel_prepare_regions(struct kernel_call *call, const void *bytes, size_t size, enum access_kind kind);
void kernel_release(struct call_bytes *bytes);

static inline void kernel_prepare(struct kernel_call *call, const void *bytes, size_t size,
                                  enum access_kind kind)
{
    uintptr_t begin = (uintptr_t)bytes;
    if (UNLIKELY(begin < regions_high) && size && (begin >= regions_low || size > regions_low - begin))
        kernel_prepare_regions(call, bytes, size, kind);
}

static inline void kernel_finish(const struct kernel_call *call)
{
    if (UNLIKELY(call->bytes))
        kernel_release(call->bytes);
}

/* For a call that has met a protected page, at an address that is not known. Opens all, until they are next
 * protected. Returns whether there were any. */
bool kernel_open_all(void);
/* Something has come that could not survive a trap. Pages that a correct program may touch stay open now. */
void kernel_stand_down(void);
void kernel_after_fork(void);

#endif
