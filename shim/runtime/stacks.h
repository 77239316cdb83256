/* Stack capture. The fault handler may call all of this but stacks_warm. */
#ifndef SHIM_RUNTIME_STACKS_H
#define SHIM_RUNTIME_STACKS_H

#include "tracker/base/host.h"

enum { RAW_FRAMES = 64 };

/* Sets up the unwinder, which a signal handler must not do. */
void stacks_warm(void);
/* Fills `pcs` with this thread's stack from the frame `first` on, and returns the count; 0 if it is not
 * there. `places`, unless NULL, gets where each may lie on the stack. */
size_t stacks_walk(const void *first, void **pcs, const void *const **places);
/* The same from the return address of glsan's handler, through the fault. */
size_t stacks_walk_fault(const void *trampoline, void **pcs);
/* `faulted` says that pcs[0] is the instruction itself and not a return address. */
const struct stack *stacks_intern(void *const *pcs, size_t count, bool faulted);
/* There were too many to keep, so some stacks lack their callers. */
extern bool stacks_were_cut;
void stacks_after_fork(void);

#endif
