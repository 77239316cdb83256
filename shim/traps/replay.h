/* Lets a faulting instruction load from a page that stays sealed, in a tenth of the time of a step. Its bytes
 * are put into a variable of the thread, and it runs as a copy that reads them there and jumps back:
 *
 *     add 8(%rdx),%eax    ->    add %fs:operand,%eax;  movb $0,%fs:in_use;  jmp NEXT
 *
 * Only for the handler of SIGSEGV, on x86-64. */
#ifndef SHIM_TRAPS_REPLAY_H
#define SHIM_TRAPS_REPLAY_H

#include "tracker/base/base.h"

struct replay {
    const void *copy;
    uint8_t size, least_size; /* the operand's lies between these */
};

/* False unless the instruction only loads, from `address` to somewhere on the same page. */
bool replay_prepare(const void *machine, const uint8_t *address, struct replay *replay);
/* How many bytes from `address` on the instruction is known to load; at least 1. */
unsigned replay_least_size(const void *machine, const uint8_t *address);
void replay_carry_out(void *machine, const struct replay *replay, const uint8_t *from);
void replay_after_fork(void);

#endif
