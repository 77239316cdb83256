/* Carries out a faulting instruction that only moves a register or a constant into memory. Only for the
 * handler of SIGSEGV. */
#ifndef SHIM_TRAPS_MOVE_H
#define SHIM_TRAPS_MOVE_H

#include "tracker/base/base.h"

struct move {
    uint8_t bytes[16];
    uint8_t size, length; /* of what is stored, and of the instruction */
};

/* False unless the instruction is such a store, begins at `address` and ends on the same page. Knows those
 * that compilers for x86-64 write for scalars and for vectors of 16 bytes. */
bool move_decode(const void *machine, const uint8_t *address, struct move *move);
void move_carry_out(void *machine, const struct move *move, uint8_t *to);

#endif
