/* The library's life in a process: start, fork, running out of memory, exit. */
#ifndef SHIM_RUNTIME_PROCESS_H
#define SHIM_RUNTIME_PROCESS_H

#include <stdbool.h>

/* Set for good when memory has run out: the hooks then only forward. */
extern bool process_stopped;
/* Whether traps may be used, and so whether SIGSEGV must stay deliverable. */
extern bool process_traps;

/* Reads the options. Runs as a constructor, or before that if another library's constructor uses GL. */
void process_start(void);
/* Call once a driver is loaded, so that the last comparison runs before the driver's own exit handlers. */
void process_watch_exit(void);
/* The last comparison, before the process exits or runs another program. */
void process_conclude(void);
/* False in the child of a vfork, which shares this memory. A signal handler may call it. */
bool process_is_own(void);

#endif
