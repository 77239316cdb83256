/* Takes apart an x86-64 instruction that has faulted on its memory operand. Only for the handler of SIGSEGV.
 */
#ifndef SHIM_TRAPS_INSTRUCTION_H
#define SHIM_TRAPS_INSTRUCTION_H

#include "tracker/base/base.h"
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8 };
/* In a page fault's error code. A sandbox that stands in for the kernel may leave all of it zero. */
enum { BY_STORE = 2, BY_PROGRAM = 4, BY_FETCH = 16 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct instruction {
    const uint8_t *code, *modrm, *next; /* `next` is where an immediate operand would be */
    const uint8_t *rex_byte;            /* the prefix that holds REX_X, if any */
    enum { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 } prefix; /* these two are in VEX's order */
    enum { TABLE_PLAIN, TABLE_0F, TABLE_0F38, TABLE_0F3A } table;
    unsigned rex, opcode;
    unsigned vector; /* the size of its vector registers, if it has any */
    bool vex, evex, stores;
};

/* False unless its operand begins at `address`, and has no mask. It must be known to have a ModRM byte, which
 * `has_modrm` is asked before that is read. */
bool instruction_decode(const ucontext_t *context, const void *address,
                        bool (*has_modrm)(const struct instruction *), struct instruction *in);
int64_t instruction_take_signed(struct instruction *in, unsigned size);
uint64_t instruction_register(const ucontext_t *context, unsigned number);

#endif
