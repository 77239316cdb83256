/* glsan's own memory (host_alloc and its kin). It never comes from malloc, so the fault handler may
 * allocate, the program's heap is laid out as without glsan, and none of it shares a page with a buffer. */
#ifndef SHIM_RUNTIME_MEMORY_H
#define SHIM_RUNTIME_MEMORY_H

void memory_start(void);
void memory_after_fork(void);

#endif
