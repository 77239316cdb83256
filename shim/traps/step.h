/* Lets one instruction run on pages that stay protected for all others. The processor's trap flag raises
 * SIGTRAP after it, and no other handler runs in between. Only for the handlers of SIGSEGV and SIGTRAP. */
#ifndef SHIM_TRAPS_STEP_H
#define SHIM_TRAPS_STEP_H

#include "shim/traps/regions.h"

enum { MAX_STEPPED = 4 }; /* pages of one instruction */

struct stepped_access {
    struct region *region;
    void *owner;
    uint8_t *address;
    struct witness witness;
};

/* Makes host_can_step false for good; anyone may call it. Returns whether that is news. */
bool step_forbid(void);
/* False where host_can_step is, or the program is stepping itself. */
bool step_begin(void *machine, const struct stepped_access *access);
/* Call once the page is open. */
void step_note_bytes(void);
bool step_is_on(void);
/* Returns how many accesses there were. Each now has the further bytes that the instruction, if it `ran`, is
 * known to have touched. */
size_t step_end(void *machine, bool ran, struct stepped_access accesses[MAX_STEPPED]);

#endif
