/* What the library tells the glsan program. Both come from one build, so the layout is private; it
 * has no pointers and no implicit padding, so 32-bit and 64-bit processes agree on it.
 *
 * The launcher makes a run folder that holds one `struct control`, in CONTROL_FILE. Each process that
 * makes a GL context current adds a file "<pid>-<n>.journal" to it: a `struct tally`, which the process
 * keeps mapped and updates in place, then records, each appended by one write. The file is created
 * before it has its full tally, and may end inside a record. A process that can no longer append, as
 * without descriptors or privileges, passes that record and all later ones through the tally's `spill`. */
#ifndef REPORTS_RECORD_RECORD_H
#define REPORTS_RECORD_RECORD_H

#include "reports/record/rules.h"
#include <stdint.h>

/* The run folder's absolute path, and "<fd>:<inode>" of an inherited descriptor for that folder, which
 * reaches it from a sandbox with its own /tmp. */
#define RUN_PATH_VARIABLE "GLSAN_RUN"
#define RUN_FD_VARIABLE "GLSAN_RUN_FD"
#define CONTROL_FILE "control"
#define JOURNAL_SUFFIX ".journal"

enum { RECORD_VERSION = 0x676c7302, MAX_FRAMES = 24, MAX_EVENTS = 96 };

/* A process's later findings are all recorded, but share one count and one verdict. */
enum { COUNTED_FINDINGS = 16384 };
static inline uint32_t finding_slot(uint32_t id)
{
    return id < COUNTED_FINDINGS ? id : COUNTED_FINDINGS;
}

/* The options that act inside the checked process; each is 0 or 1. */
struct checks {
    uint32_t halt_on_error, slow_gpu, serialize, check_reads, no_traps, thorough;
};

struct control {
    uint32_t version;
    struct checks checks;
    uint32_t fail_on;          /* enum fail_level */
    uint32_t has_suppressions; /* a process then needs a finding's verdict to halt for it or to count it */
    uint32_t lost;             /* the errno of a process that could not write its journal */
    uint32_t halted;           /* raised by a process that stops for --halt-on-error */
    uint32_t halts_printed;    /* which then waits until the launcher has raised this as far */
    uint32_t closed;           /* the launcher will not answer any more */
};

enum verdict { VERDICT_PENDING, VERDICT_ACTIVE, VERDICT_SUPPRESSED };

/* Each context counts in one of several slots, so that threads share no cache line: add them up. */
enum { TALLY_SLOTS = 16, SPILL_SIZE = 1 << 17 };
struct totals {
    uint64_t contexts, mappings, persistent_mappings, gpu_commands, fences, waits, frames;
    uint64_t traps; /* page faults taken on glsan's account */
    /* What each family of checks had to check. For pointers, that is `mappings`. */
    uint64_t mapped_commands;  /* races: they used a buffer that was mapped persistently or unsynchronized */
    uint64_t buffer_draws;     /* bounds and contents: draws that fetched from a buffer */
    uint64_t indexed_commands; /* their shaders choose which bytes of a buffer they use */
    uint64_t watched_commands; /* those of them whose shaders recorded what they chose */
    uint64_t storing_commands; /* barriers: their shaders can store */
    uint64_t shared_uses;      /* contexts: uses of what another context had changed */
    uint64_t trapped_commands; /* of mapped_commands: a store that changes nothing would have been seen */
    uint64_t reserved[1];
};

struct tally {
    uint32_t version, pid;
    uint32_t finished; /* the comparison at exit ran; without it, live mappings went unchecked */
    uint32_t live_mappings;
    uint32_t ignored;       /* glsan_ignore has covered an access */
    uint32_t spill_written; /* bytes so far, in whole records */
    uint32_t spill_read;    /* only the launcher writes this */
    uint32_t reserved[9];
    struct totals totals[TALLY_SLOTS];
    uint64_t unchecked[UNCHECKED_COUNT];
    uint64_t counts[COUNTED_FINDINGS + 8]; /* occurrences, by finding_slot */
    uint8_t
        verdicts[COUNTED_FINDINGS + 8]; /* enum verdict, by finding_slot; only the launcher writes these */
    uint8_t spill[SPILL_SIZE];          /* a ring */
};

enum record_type {
    RECORD_PROCESS = 1, /* the command line, as in /proc/self/cmdline; at most MAX_COMMAND_LINE bytes */
    RECORD_MODULE,      /* struct module_record, before any frame that names it */
    RECORD_FINDING,     /* struct finding */
    RECORD_STREAM,      /* struct stream_record */
    RECORD_GAP,         /* struct gap_record */
    RECORD_MARK,        /* struct mark_record */
};
enum { MAX_COMMAND_LINE = 4096, MARK_SIZE = 128 };

struct record_header {
    uint32_t type, size; /* size of what follows the header */
};

struct module_record {
    uint32_t id; /* from 1, within one journal */
    uint32_t build_id_size;
    uint8_t build_id[32];
    char path[4096];
};

/* `address` is an ELF virtual address of the module and lies inside the instruction meant: return
 * addresses are already moved back. Module 0 is code outside any module, at an absolute address. */
struct frame {
    uint64_t address;
    uint32_t module, reserved;
};

struct stack {
    uint32_t depth, reserved;
    struct frame frames[MAX_FRAMES];
};

enum stack_kind {
    STACK_ACCESS,       /* the store, load or GL call at fault */
    STACK_GPU_USE,      /* the command that uses the bytes */
    STACK_FENCE,        /* the fence that was needed: the first one after the command */
    STACK_MAP,          /* the map call */
    STACK_WAIT,         /* the wait that did not prove enough */
    STACK_WAITED_FENCE, /* the fence that this wait was on */
    STACK_CREATION,     /* the call that first gave the buffer storage */
    STACK_RELATED,      /* the earlier call that `related` describes */
    STACK_DELETION,     /* the call that deleted the buffer, which something still holds */
    STACK_COUNT
};

/* The recent life of a buffer, in no order. A `step` is a stretch of one context's commands: each fence,
 * query and swap ends one. A fence's step is the last that it covers. */
enum event_kind {
    EVENT_USE,         /* a command's range, still in flight */
    EVENT_RETIRED_USE, /* a command's range, proven complete during step `other_step` */
    EVENT_FENCE,
    EVENT_WAIT,        /* a successful wait, during `step`, on the fence of `other_step` */
    EVENT_FAILED_WAIT, /* likewise, but it timed out or was a glWaitSync */
    EVENT_GUILTY_USE,  /* the use that the finding is about */
    EVENT_COLLISION,   /* the bytes that the CPU touched, at the step where that was seen */
    /* A glMemoryBarrier, with its bits in `offset`. In a finding about barriers the steps are the numbers of
     * commands, the guilty use is the store, and the collision is the later use. */
    EVENT_BARRIER,
};

struct event {
    uint64_t offset, length, step, other_step;
    uint32_t kind, frame;
};

enum access_kind { ACCESS_CALL, ACCESS_STORE, ACCESS_LOAD };

/* A context numbers its fences from 1; 0 means "not known". */
struct fence_name {
    uint32_t number, frame;
};

/* A later record with the same id replaces the earlier one: it knows the writer, the extent or fuller
 * stacks. Empty text and empty stacks mean "not known". Text ends with NUL; it holds the user's bytes
 * (labels, names) unescaped and may be invalid UTF-8. */
struct finding {
    uint32_t id;
    uint32_t rule;  /* enum rule */
    uint32_t cause; /* enum cause */
    uint32_t access_kind, access_exact;
    uint32_t buffer_name; /* 0 when no buffer is concerned */
    uint64_t buffer_size;
    uint64_t offset, length;   /* length 0 when no bytes are concerned */
    uint32_t frame, use_frame; /* swaps before the access and before the command */
    uint32_t thread_id, event_count;
    char thread[16];
    char label[256];
    char call[56];         /* the invalid call, or else the command that uses the bytes: "glDrawArrays" */
    char role[160];        /* how that command uses them: attribute 0 "position" of vertices 0..1023 */
    char detail[256];      /* a whole sentence where there is no `cause`: COHERENT needs PERSISTENT */
    char damage[320];      /* vertex 12, attribute position: (0.5, 0.5, 0) became (9, 9, 0) */
    char debug_group[256]; /* the glPushDebugGroup path of the command or call: "frame/particles" */
    char related[160];     /* unmapped by glUnmapBuffer in frame 7 */
    char shader[256]; /* where a shader made the access: fragment shader "sky", line 12: lights[i].colour */
    char fix[256];    /* advice for this very case, in place of the rule's or the cause's */
    char mark[MARK_SIZE]; /* from glsan_mark; the host fills it */
    struct fence_name fence, waited_fence;
    struct stack stacks[STACK_COUNT];
    struct event events[MAX_EVENTS];
};

/* A finding that is recorded already has occurred under another mark. */
struct mark_record {
    uint32_t id;
    char mark[MARK_SIZE];
};

/* One place where something went unchecked; the tally has the counts. */
struct gap_record {
    uint32_t reason;      /* enum unchecked */
    uint32_t buffer_name; /* 0 when no buffer is concerned */
    char label[256];
    char call[256];              /* or the program, and why its shaders are not checked */
    struct frame site, creation; /* of the call and of the buffer's storage; zero where not known */
};

/* Streaming figures of one buffer; a later record with the same id replaces the earlier one. */
struct stream_record {
    uint64_t id, size;
    uint64_t frames;      /* swaps during the buffer's life, or fences where there was no swap; at least 1 */
    uint64_t bytes;       /* fresh bytes handed to commands, uploaded or mapped */
    uint64_t peak_flight; /* most bytes in flight at once; 0 for a buffer whose maps all synchronize */
    uint64_t blocked_ns;  /* in the waits that released its bytes, from the first poll that failed */
    uint64_t lifetime_ns; /* from its creation to this record; 0 if not known */
    uint64_t orphanings;
    uint32_t name, persistent;
    char label[256];
    struct frame creation;
};

#endif
