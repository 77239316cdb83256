/* A share group: the objects that its contexts have in common, and the lock over them. Unless a header
 * says otherwise, every tracker function needs the lock of the group that it touches. */
#ifndef TRACKER_STATE_GROUP_H
#define TRACKER_STATE_GROUP_H

#include "tracker/base/lock.h"
#include "tracker/base/names.h"
#include "tracker/base/site.h"

struct group {
    struct lock lock;
    uint32_t references;
    uint32_t frame;    /* swaps so far */
    uint64_t commands; /* the number of the latest, in any context */
    uint64_t fences;
    bool hidden_proofs;    /* completion may be learned through an API that is not seen */
    bool unseen_uses;      /* buffers may be used in ways that are not seen */
    bool partial;          /* it has objects that were made out of sight */
    bool shaders_store;    /* a command has come whose shaders can */
    bool follows_textures; /* a shader has stored to one, or a second context has joined */

    struct names buffers, textures, renderbuffers, programs, syncs, egl_syncs;
    struct buffer *unreferenced; /* buffer.h */
    struct texture *unreferenced_textures;
    struct sites sites, watches;
    struct interned *interned;
    uint32_t debug_paths, gap_places;
    struct group *next_spare;

    /* Each of these belongs to a later folder. */
    struct timeline *timelines;
    struct logs *logs;
    struct memory *memory;
    struct findings *findings;
};

/* Needs no lock. A group's memory is reused but never freed: a fault handler may be waiting on its lock. */
struct group *group_obtain(void);
/* Call once its objects are gone. The lock stays held. */
void group_recycle(struct group *group);

/* One copy of equal bytes, which lasts as long as the group; at most HOST_SMALL / 2 of them. */
const void *group_intern(struct group *group, const void *bytes, size_t size);
void *group_find_interned(const struct group *group, const void *bytes, size_t size);
/* The same for a struct that begins with the key. The rest is zeroed at first, and may change. */
void *group_record(struct group *group, const void *key, size_t key_size, size_t size);
const char *group_intern_text(struct group *group, const char *text);

#endif
