/* The monotonic clock. No verdict depends on it. A signal handler may call it. */
#ifndef TRACKER_BASE_CLOCK_H
#define TRACKER_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
