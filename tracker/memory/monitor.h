/* What this folder keeps for a buffer and for a group, and where it sends the CPU accesses that it sees. */
#ifndef TRACKER_MEMORY_MONITOR_H
#define TRACKER_MEMORY_MONITOR_H

#include "tracker/access/log.h"

struct block;
struct view;

/* A load or store through a mapping's pointer. */
struct cpu_access {
    struct view *view;
    int64_t offset; /* in the buffer; it may lie before or past that */
    uint64_t size;
    enum access_kind kind;
    const struct witness *witness; /* NULL when a changed canary gave it away */
};

struct cpu_observer {
    /* Comparing has found changes from the first to the last byte of `changes`; the mirror is still old.
     * Returns the hull of those that were reported. */
    struct range (*changed)(struct buffer *buffer, struct range changes);
    void (*touched)(const struct cpu_access *access);
    /* More bytes of a sparse stand-in are about to be present. Until then they are at `base` + their offset.
     */
    void (*widened)(struct buffer *buffer, struct range range, uint8_t *base);
};

/* A buffer has one from its first map on. */
struct monitor {
    uint8_t *mirror; /* what the mapping held when it was last compared, by buffer offset */
    struct hunt *hunt;
    struct block *store;       /* store.c */
    const struct stack *raced; /* of the command in the latest race; NULL before any */
    uint32_t suspicion;        /* probe.c: maps and steps that may yet be spent on naming a pointer's fault */
    uint64_t wasted;           /* stand_in.c: bytes that were copied for nothing */
    uint32_t forgiven;         /* stand_in.c: the budget's count of frames when that was last cut */
    uint32_t trials;           /* sparse.c: maps that must yet pass with no system call */
    struct sparse *sparse;     /* sparse.c; NULL while maps are copied whole */
    struct range written;      /* mapped for writing since a shader last indexed the buffer */
    struct range shader_written; /* hull of what shaders were seen to write */
    uint64_t discarded;          /* commands up to here came before an unsynchronized INVALIDATE_BUFFER */
    uint64_t blocked_ns, last_wait;
};

/* Budgets are earned by events, never by time, so that a run repeats. */
struct budget {
    uint64_t traps, bytes, loads, finishes;
    uint64_t luck;
    uint32_t frames;                /* swaps, fences and finishes */
    uint64_t waiting_run, paid_run; /* each stands for a buffer and a call site */
};

enum { POOL_SIZES = 32 };

/* Blocks whose views have ended, oldest first. */
struct pool {
    struct block *blocks;
    uint32_t count;
};

struct memory {
    struct cpu_observer observer;
    fault_handler *on_fault;
    struct budget budget;
    struct view *views, *spare_view;
    struct view *sharing;                       /* pages.c */
    struct pool pools[2 * POOL_SIZES], deleted; /* stand-ins by size, whole and then sparse; and stores */
    struct hunt *hunts;
    uint32_t protected_uses, seams, probe_rounds;
    uint32_t persistent_stand_ins;
    uint64_t gpu_writes;          /* how many have begun */
    uint64_t unfinished_readback; /* gpu_write.c: the last command that was left to the GPU */
    uint64_t trapped_command;     /* the last that was counted */
    bool unprobed;                /* some view has such bytes */
    /* What carries out commands. A driver's own stores fault on a protected page, and a GPU's do not. */
    enum { WRITER_UNKNOWN, WRITER_UNTRIED, WRITER_ON_TRIAL, WRITER_GPU, WRITER_CPU } writer;
};

/* What a context has put off until the driver has its command, or until the step ends. */
struct deferred {
    struct pending_write *writes; /* gpu_write.c */
    uint32_t write_count, write_capacity;
    struct buffer **looks; /* infer.c */
    uint32_t look_count, look_capacity;
};

static inline struct monitor *monitor_obtain(struct buffer *buffer)
{
    return buffer->monitor ?: (buffer->monitor = host_alloc(sizeof *buffer->monitor));
}

#endif
