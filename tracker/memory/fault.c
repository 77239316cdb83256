#include "tracker/memory/fault.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/probe.h"
#include "tracker/state/gap.h"

/* The instruction that was stepped over has run. It began at innocent bytes, but may have gone further. */
static void end_step(struct view *view, int64_t offset, uint64_t page, const struct witness *witness)
{
    /* A byte that changed meanwhile may be the GPU's. */
    bool proven = witness->certain && witness->size &&
                  (witness->size > 1 || (witness->note && witness->note == pages_stillness(view)));
    if (proven && (view->block || view_holds(view, offset)) &&
        view_touch(view, offset, witness->size, witness))
        pages_open(view, (struct range){page, page + 1}, 1 << PAGE_HUNTED | 1 << PAGE_PROBED);
    pages_end_step(view, page);
}

/* A real GPU's writes ignore page protection. Returns whether this store is taken for a command's. */
static bool note_driver(const struct view *view, uint64_t offset)
{
    struct memory *memory = view->buffer->group->memory;
    FOR_EACH_USE (use, view->buffer, ((struct range){offset, offset + 1}))
        if (use->origin.flags & USE_UNSETTLED && use->origin.role != ROLE_UPLOAD) {
            memory->writer = WRITER_CPU;
            if (use->moment.command <= memory->unfinished_readback)
                gap_in(view->buffer, UNCHECKED_READBACK, use->origin.call);
            return true;
        }
    return false;
}

bool fault_on_view(void *owner, uint8_t *address, const struct witness *witness)
{
    struct view *view = witness->reentered ? owner : pages_owner(owner, address);
    struct range page = pages_at(view, address, 1), bytes = pages_bytes(view, page);
    int64_t offset = address - view->base;
    if (witness->plain)
        return probe_is_innocent(view, offset, witness->size, witness->kind);
    if (witness->stepped) {
        end_step(view, offset, page.begin, witness);
        return true;
    }
    if (!view->pages || !pages_forbid(view, page.begin, witness->kind))
        return false;
    if (witness->reentered) { /* the logs may be half changed, so comparing must find the store */
        pages_force_open(view, page.begin);
        if (witness->stack && witness->kind == ACCESS_STORE) {
            view->interruption = *witness;
            view->interrupted_offset = offset;
        }
        if (!view->window_count && !view->block)
            host_unchecked(UNCHECKED_INTERRUPTED);
        return true;
    }
    /* The driver's first and last page hold other things too. */
    bool inside = view_holds(view, offset), shared = pages_state(view, page.begin) < PAGE_GUARDED;
    bool proves = witness->certain && !(shared && witness->loose && view->access & GL_MAP_READ_BIT);
    bool guilty = proves && (inside || view->block) && view_touch(view, offset, witness->size, witness);
    /* A driver that writes with a shader does so in generated code. */
    bool by_driver = inside && !witness->certain && !witness->by_kernel && witness->kind == ACCESS_STORE &&
                     note_driver(view, offset);
    if (shared && !guilty && !by_driver && probe_step_over(view, page.begin, witness))
        return true;
    if (inside && witness->stack && witness->kind == ACCESS_STORE)
        hunt_note_suspect(view->buffer, bytes, witness);
    if (shared)
        pages_open(view, page, ANY_STATE);
    else
        guard_open(view->buffer, bytes);
    return true;
}
