/* A seeded, irregular streaming program that is correct but for one fault, made once in a late frame.
 * Nothing in it depends on timing, so a seed repeats. */
#ifndef TESTS_STREAMER_STREAMER_H
#define TESTS_STREAMER_STREAMER_H

#include "tests/twins/streaming.h"

enum fault {
    NO_FAULT,
    RACE_FAULT,
    SHORT_OVERRUN,
    SHORT_UNDERRUN,
    SHORT_STALE,
    SHORT_UNFLUSHED,
    PERSISTENT_OVERRUN,
    PERSISTENT_UNDERRUN,
    PERSISTENT_STALE,
    EARLY_READ_FAULT,
    FAULTS
};

/* Below `bound`; and from 1 to `most`, with each order of magnitude as likely as any other. */
size_t roll(size_t bound);
size_t roll_size(size_t most);
/* True once: at the first chance for this fault, from its frame on. */
bool strikes(enum fault fault);
/* Stores as a program does, by a loop or by memcpy. */
void produce(char *bytes, size_t size);
/* The faults are made by these two alone. */
void guilty_store(char *bytes);
void guilty_load(const char *bytes);
/* How far from a map a stray store lands: from 0 to 1 MiB. */
size_t stray_distance(void);

/* A stream's own fence; NULL in a busy program, which has one for the whole frame. */
GLsync own_fence(void);

/* Each makes a stream of random shape, or does its work for one frame. */
struct ring *ring_new(void);
void ring_frame(struct ring *ring);
struct remap *remap_new(void);
void remap_frame(struct remap *remap);
struct readback *readback_new(void);
void readback_frame(struct readback *readback);
void draw_bytes(GLuint buffer, size_t offset, size_t size);

#endif
