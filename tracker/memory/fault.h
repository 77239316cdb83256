/* The one handler for faults on pages that glsan has protected. */
#ifndef TRACKER_MEMORY_FAULT_H
#define TRACKER_MEMORY_FAULT_H

#include "tracker/base/host.h"

/* `view` is a struct view. It runs in the SIGSEGV handler. */
bool fault_on_view(void *view, uint8_t *address, const struct witness *witness);

#endif
