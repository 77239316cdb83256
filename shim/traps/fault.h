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

void fault_after_fork(void);

#endif
