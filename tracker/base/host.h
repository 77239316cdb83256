/* Everything that the tracker needs from outside. The shim provides it in a real process, and a fake
 * does in the unit tests. The tracker calls these with its group's lock held, from the fault handler
 * too unless a comment says otherwise. None changes errno. */
#ifndef TRACKER_BASE_HOST_H
#define TRACKER_BASE_HOST_H

#include "reports/record/record.h"
#include "tracker/base/base.h"

struct buffer;
struct context;
struct group;
struct program;
struct region;

extern struct checks host_checks;
extern size_t host_page_size;
/* Of the zones around pages that the program gets a pointer to. */
extern size_t host_guard_size;
extern bool host_has_asan;
/* Some of the program's GL calls do not reach the tracker, so nothing about a buffer's state is a proof. */
extern bool host_calls_unseen;
/* Whether CUDA or HIP is loaded. Either can be given a buffer by calls that the host does not see. */
bool host_has_compute_driver(void);

static inline uint64_t whole_pages(uint64_t size)
{
    return (size + host_page_size - 1) & ~(uint64_t)(host_page_size - 1);
}

/* Zeroed memory. host_alloc takes at most HOST_SMALL bytes and cannot fail. Where either runs out, the
 * host notes that under coverage and soon stops calling the tracker. */
enum { HOST_SMALL = 64 * 1024 };
void *host_alloc(size_t size);
void *host_try_alloc(uint64_t size);
void host_free(void *memory, size_t size);

/* A stack that lasts as long as the process: the call site alone, or all of this thread's. */
const struct stack *host_stack(const void *pc, bool whole);
/* All of this thread's stack from `pc` on, cheaply where it was seen before. Not for the fault handler. */
const struct stack *host_callers(const void *pc);

uint32_t host_finding_id(void);
void host_count(uint32_t id);
void host_report(const struct finding *finding);
void host_report_stream(const struct stream_record *record);
void host_unchecked(enum unchecked reason);
/* Says where; call it once for each place, beside host_unchecked. */
void host_report_gap(const struct gap_record *record);
void host_count_live_mapping(int change);
struct totals *host_totals(void);

struct thread_name {
    uint32_t id;
    char text[16];
};
struct thread_name host_thread(void);

enum protection { PROTECT_OPEN, PROTECT_READ_ONLY, PROTECT_SEALED };

static inline bool protection_forbids(enum protection protection, enum access_kind kind)
{
    return protection == PROTECT_SEALED || (protection == PROTECT_READ_ONLY && kind == ACCESS_STORE);
}

/* A CPU access that met a protected page. */
struct witness {
    const struct stack *stack; /* NULL when the driver made it */
    enum access_kind kind;
    bool certain;   /* the program's own code touched this very byte */
    bool reentered; /* it interrupted the tracker on this thread, so no lock was taken for it */
    bool loose;     /* a string function of libc made it, and may load more than it was asked to */
    bool by_kernel; /* a system call is about to make it, and calls probe_arm afterwards */
    bool stepped;   /* it was let through by host_step, and is over */
    bool plain; /* a load, or a store of exactly `size` bytes, that the host lets through if it is innocent */
    uint32_t size; /* of the bytes from the address on that it is known to touch; at most to the page's end */
    uint64_t note; /* what host_step was given */
    struct thread_name thread;
};

/* Judges an access and makes it possible. Returns false if the page is not one that it protected.
 * Of a `plain` one, which has no stack, it only says whether it is innocent. */
typedef bool fault_handler(void *owner, uint8_t *address, const struct witness *witness);

/* Sends faults in these pages to `handler`, with the group's lock held. NULL when traps cannot be had. */
struct region *host_region_add(struct group *group, void *pages, size_t size, fault_handler *handler,
                               void *owner);
/* Whether a page may be protected that a correct program touches too. Not under a debugger, which would take
 * the signals for itself; on processors other than x86; or once the kernel may use memory unannounced. */
bool host_can_step(void);
/* For a handler that is about to open a page: has it called again, with `stepped`, once this one instruction
 * has run. False where that cannot be done. */
bool host_step(uint64_t note);
/* The same memory at another address, where it is never protected; NULL if it is not from host_shared_pages.
 * The second keeps a driver's memory from being tried. */
uint8_t *host_region_alias(struct region *region);
void host_region_refuse_alias(struct region *region);
void host_region_remove(struct region *region);
bool host_protect(void *pages, size_t size, enum protection protection);
/* About how many more memory areas glsan may take, and still leave the program ample room. */
size_t host_spare_areas(void);
/* Only private memory can be part of a heap. Not for the fault handler. */
enum memory_kind { MEMORY_PRIVATE, MEMORY_SHARED, MEMORY_OF_GPU };
enum memory_kind host_memory_kind(const void *address);
/* Brings host_can_step up to date about io_uring and AIO. The same. */
void host_look_for_queues(void);
/* How many system calls of this thread have read or written a file, hooked or not; or always 0. The same. */
uint64_t host_reads_and_writes(void);
/* Whether a system call that is running has been given any of these bytes. */
bool host_kernel_uses(const void *bytes, size_t size);
/* Makes pages a memory area apart from their neighbours, whatever their protection, or ends that. */
bool host_set_apart(void *pages, size_t size, bool apart);
/* Zeroed pages, or NULL. Discarding gives their memory back, and keeps their addresses. */
void *host_pages(size_t size);
void *host_shared_pages(size_t size);
void host_discard(void *pages, size_t size);
void host_free_pages(void *pages, size_t size);
/* Lets go of pages that the driver was given for a store. They last until the driver has freed them too. */
void host_release_storage(void *pages);
/* Only with host_has_asan: whether AddressSanitizer is to report an access to these bytes. */
void host_poison(const void *bytes, size_t size, bool poisoned);
/* Counts bounce buffers in use: the host keeps calling the tracker until they are copied back. */
void host_count_bounce(int change);
/* Whether the program has given all of these bytes to glsan_ignore. */
bool host_ignores(const void *bytes, size_t size);
/* Whether memory that may have been given back is still in the address space. */
bool host_is_mapped(const void *bytes, size_t size);

/* These call the driver, and drop the lock meanwhile. Not for the fault handler. */
void host_finish(struct context *context, bool barrier);
bool host_read_buffer(struct context *context, const struct buffer *buffer, struct range range, void *out);
bool host_is_linked(struct context *context, GLuint program);
void host_inspect_program(struct context *context, GLuint name, struct program *program);

#define uthash_malloc(size) host_try_alloc(size)
#define uthash_free(memory, size) host_free(memory, size)
#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))
#include <uthash.h>
#include <utlist.h>

#endif
