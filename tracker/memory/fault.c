#include "tracker/memory/fault.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"

bool fault_on_view(void *owner, uint8_t *address, const struct witness *witness)
{
    struct view *view = owner;
    struct range page = pages_at(view, address, 1), bytes = pages_bytes(view, page);
    if (!view->pages || !pages_forbid(view, page.begin, witness->kind))
        return false;
    if (witness->reentered) { /* the logs may be half changed, so comparing must find the store */
        pages_force_open(view, page.begin);
        if (witness->stack && witness->kind == ACCESS_STORE) {
            view->interruption = *witness;
            view->interrupted_offset = address - view->base;
        }
        if (!view->window_count || range_empty(bytes))
            host_unchecked(UNCHECKED_INTERRUPTED);
        return true;
    }
    /* The driver's first and last page hold other things too. */
    int64_t offset = address - view->base;
    bool inside = view_holds(view, offset);
    if (witness->certain && (inside || view->own_pages))
        view->buffer->group->memory->observer.touched(
            &(struct cpu_access){view, offset, 1, witness->kind, witness});

    if (view->ended) {
        pages_open(view, pages_all(view), ANY_STATE);
    } else if (range_empty(bytes)) { /* a guard zone */
        struct range mapped = pages_touching(view, view->range);
        pages_open(view,
                   page.begin < mapped.begin ? (struct range){0, mapped.begin}
                                             : (struct range){mapped.end, pages_all(view).end},
                   ANY_STATE);
    } else {
        if (inside && witness->stack && witness->kind == ACCESS_STORE)
            hunt_note_suspect(view->buffer, bytes, witness);
        if (pages_state(view, page.begin) >= PAGE_GUARDED)
            guard_open(view->buffer, bytes);
        else
            pages_open(view, page, ANY_STATE);
    }
    return true;
}
