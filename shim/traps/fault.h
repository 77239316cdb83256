/* Hands an access to a protected page to the region that protected it. This runs in the SIGSEGV handler,
 * and calls only what is marked as fit for it. */
#ifndef SHIM_TRAPS_FAULT_H
#define SHIM_TRAPS_FAULT_H

#include "shim/traps/regions.h"
#include <signal.h>

enum fault_outcome {
    FAULT_FOREIGN, /* the program's own */
    FAULT_HANDLED, /* run the instruction again */
    FAULT_HALT,    /* let it fault again, with the default action */
};

/* `trampoline` is the handler's return address: the interrupted stack begins below it. */
enum fault_outcome fault_handle(const siginfo_t *info, void *machine, const void *trampoline);
/* For SIGTRAP, which is glsan's own if this thread was stepping. */
enum fault_outcome fault_end_step(const siginfo_t *info, void *machine);

void fault_prepare_regions(const void *bytes, size_t size, enum access_kind kind, const void *pc);

/* The kernel does not fault on a protected page; it fails the call. So open what a call is about to touch. */
static inline void fault_prepare(const void *bytes, size_t size, enum access_kind kind, const void *pc)
{
    uintptr_t begin = (uintptr_t)bytes;
    if (UNLIKELY(begin < regions_high) && size && (begin >= regions_low || size > regions_low - begin))
        fault_prepare_regions(bytes, size, kind, pc);
}

/* For a call that has met a protected page, at an address that is not known. Opens all, until they are next
 * protected. Returns whether there were any. */
bool fault_open_all(void);
/* Something has come that could not survive a trap. Pages that a correct program may touch stay open now. */
void fault_stand_down(void);

void fault_after_fork(void);

#endif
