#include "tracker/command/watch.h"
#include "tracker/command/checks.h"
#include "tracker/command/command.h"
#include "tracker/command/resources.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/gpu_write.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/infer.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/stand_in.h"
#include "tracker/memory/store.h"
#include "tracker/state/gap.h"
#include "tracker/state/texture.h"

enum { FIRST_WATCHED = 32, CHANCE_BITS = 11 };

/* Writing ahead of the flushes is legal, so a call site that keeps doing it is watched ever more rarely. */
static OUT_OF_LINE bool may_lack_flush(const struct command *command, const struct access *access,
                                       struct call key)
{
    if (!infer_finds_unflushed(command, access))
        return false;
    if (site_allows(&command->context->group->watches, key, SITE_DOUBTS, SUSPECT_WATCHES))
        return true;
    gap_in(access->buffer, UNCHECKED_INFERRED_FLUSH, command->call);
    return false;
}

static bool may_watch_stores(const struct command *command)
{
    const struct program *program = command->context->program;
    return command->stores && !command->unwatchable && !(program && program->replica_refused);
}

static bool is_wanted(const struct command *command, unsigned stages)
{
    const struct context *context = command->context;
    const struct program *program = context->program ?: context->pipeline->stages[__builtin_ctz(stages)];
    /* A site's own table takes any address, so each pair of a site and a program counts apart. */
    struct call key = {.pc = (const char *)command->call.pc +
                             (uintptr_t)(program ? program->name : 0) * 0x9e3779b1U};
    uint64_t count = ++site_get(&context->group->watches, key)->counts[SITE_WATCHES];
    if (UNLIKELY(count <= FIRST_WATCHED || !(hash_bytes(&count, sizeof count) >> (32 - CHANCE_BITS))))
        return true;
    for (const struct image_access *access = command->images; access < command->images + command->image_count;
         access++)
        if (access->knowledge == WATCHABLE && access->texture->suspected)
            return access->texture->suspected--;
    for (const struct access *access = command->accesses; access < command->accesses + command->count;
         access++) {
        struct buffer *buffer = access->buffer;
        if (access->origin.knowledge != WATCHABLE)
            continue;
        if (UNLIKELY(buffer->suspected))
            return buffer->suspected--;
        if (buffer->view && may_watch_stores(command) && gpu_write_may_watch(command, access))
            return true;
        if (buffer->view && UNLIKELY(view_needs_flush(buffer->view)) && may_lack_flush(command, access, key))
            return true;
    }
    return false;
}

static OUT_OF_LINE void watch(struct command *command, unsigned stages)
{
    struct context *context = command->context;
    if (command->unwatchable || timeline_may_stall(command->timeline)) {
        gap_note(context->group, UNCHECKED_UNWATCHED_SHADER, NULL, command->call);
        return;
    }
    if (!host_watch_begin(context, stages))
        return;
    totals_add(&context->totals->watched_commands);
    command->watched = context->afterwork = true;
    for (struct image_access *access = command->images; access < command->images + command->image_count;
         access++)
        if (access->knowledge == WATCHABLE) {
            access->knowledge = WATCHED;
            access->writes = false;
        }
    for (struct access *access = command->accesses; access < command->accesses + command->count; access++) {
        struct range range = piece_range(&access->piece);
        if (access->origin.knowledge != WATCHABLE)
            continue;
        if (access->origin.flags & ACCESS_WRITES &&
            !access->buffer->unknown) { /* what changes from here on is the GPU's */
            store_before_write(access->buffer, range, command->call);
            compare_in_flight(access->buffer, range);
            guard_open(access->buffer, range);
        }
        access->origin.knowledge = WATCHED;
        access->origin.flags = 0;
    }
}

ALWAYS_INLINE void watch_consider(struct command *command, unsigned stages)
{
    totals_add(&command->context->totals->indexed_commands);
    if (UNLIKELY(host_checks.thorough || is_wanted(command, stages)))
        watch(command, stages);
}

static const struct shape *shape_of(struct group *group, const struct touch *touch, uint32_t unit)
{
    _Alignas(struct shape) uint8_t room[sizeof(struct shape) + sizeof(struct field)] = {0};
    struct shape *shape = (struct shape *)room;
    uint32_t size = touch->width * unit;
    bool typed = touch->component && touch->components && size / touch->components <= sizeof(double);
    shape->stride = touch->stride * unit;
    shape->field_count = 1;
    shape->fields[0] = (struct field){touch->member ? group_intern_text(group, touch->member) : NULL,
                                      0,
                                      size,
                                      typed ? touch->component : 0,
                                      0,
                                      typed ? touch->components : size};
    shape_finish(shape);
    return group_intern(group, shape, sizeof room);
}

static void add_touch(struct context *context, const struct touch *touch, void *data)
{
    struct command *command = data;
    const struct resource *resource = touch->resource;
    uint32_t unit;
    const struct binding *binding = resources_binding(context, resource, &unit);
    if (touch->out_of_bounds) {
        CHECKS(shader_outside, command, touch, binding ? binding->buffer : NULL);
        return;
    }
    const char *expression = touch->where ? group_intern_text(context->group, touch->where) : NULL;
    struct image_access *image =
        binding ? NULL : resources_add_texture(command, resource, touch->uses, false);
    if (image)
        image->expression = expression;
    if (!binding || !binding->buffer || !unit || !touch->count || !touch->stride)
        return;
    const struct shape *shape = shape_of(context->group, touch, unit);
    struct access *access = command_add(command, binding->buffer, resource->role, shape,
                                        binding->offset + touch->offset * unit, shape->width);
    struct piece *piece = &access->piece;
    piece->length += (touch->count - 1) * shape->stride;
    piece->first = touch->first;
    access->origin.slot = resource->binding;
    access->origin.expression = expression;
    access->origin.flags =
        (touch->uses & RESOURCE_READS ? 0 : ACCESS_WRITES) | (touch->exact ? 0 : ACCESS_LIKELY);
    access->stages = resource->stages;
    /* A shader that looks at a counter which it also steps is taken to use only atomics. */
    access->uses = touch->uses | (resource->role == ROLE_ATOMIC ? resource->uses & RESOURCE_ATOMICS : 0);
    access->rereads = resource->rereads;
    access->copied = touch->uses == RESOURCE_ATOMICS ? resource->exchanges : touch->copied;
    if (piece_range(piece).end > binding->buffer->size) /* another context has made it smaller */
        piece->length = 0;
    else if (touch->mask && (piece->mask = host_try_alloc(piece_mask_size(piece, shape))))
        memcpy(piece->mask, touch->mask, (touch->count + 7) / 8);
    if (access->origin.flags & ACCESS_WRITES) {
        if (binding->buffer->monitor)
            binding->buffer->monitor->shader_written =
                range_hull(binding->buffer->monitor->shader_written, piece_range(piece));
        pages_unseal(binding->buffer->view, piece_range(piece));
        stand_in_refresh(binding->buffer->view, piece_range(piece));
        mirror_refresh(binding->buffer, piece_range(piece));
    }
}

void watch_hide_stores(struct command *command)
{
    for (const struct access *access = command->accesses; access < command->accesses + command->count;
         access++)
        if (access->origin.knowledge == WATCHED && access->uses & (RESOURCE_STORES | RESOURCE_ATOMICS))
            gpu_write_hide(command, access);
}

void watch_collect(struct command *command)
{
    command->count = command->image_count = 0;
    host_watch_end(command->context, add_touch, command);
    gpu_write_unhide(command);
    command_submit(command);
    command->watched = false;
}
