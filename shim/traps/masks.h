/* A fault while SIGSEGV is blocked kills the process. So it is never really blocked on the program's
 * account; each thread only remembers that it asked. A signal handler may call all of this. */
#ifndef SHIM_TRAPS_MASKS_H
#define SHIM_TRAPS_MASKS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Takes over a block that this thread was born with. */
void masks_adopt(void);
/* pthread_sigmask, as the program sees it. */
int masks_change(int how, const sigset_t *set, sigset_t *old);
/* Whether the program believes SIGSEGV to be blocked, given this thread's real mask. */
bool masks_hide_block(const sigset_t *real);

/* A copy in `room` without SIGSEGV; NULL for NULL. */
const sigset_t *masks_without_fault(const sigset_t *set, sigset_t *room);
/* Gives the program's own SIGSEGV handler its mask. The second is for when that returns, and takes the result
 * of the first. */
uint64_t masks_enter_handler(uint64_t mask);
void masks_leave_handler(uint64_t outer);

/* These two return the real mask as it was. The first makes it what the program believes it to be. */
uint64_t masks_reveal(void);
uint64_t masks_block_all(void);
void masks_restore(uint64_t mask);

#endif
