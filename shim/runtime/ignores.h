/* The addresses that the program has given to glsan_ignore. Any thread or signal handler may call these. */
#ifndef SHIM_RUNTIME_IGNORES_H
#define SHIM_RUNTIME_IGNORES_H

#include "tracker/base/host.h"

void ignores_set(const void *bytes, size_t size, bool ignored);

#endif
