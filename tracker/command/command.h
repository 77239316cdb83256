/* Builds a command's list of accesses, and hands it to the checks and then to the log. */
#ifndef TRACKER_COMMAND_COMMAND_H
#define TRACKER_COMMAND_COMMAND_H

#include "tracker/access/access.h"
#include "tracker/state/debug_group.h"

/* Gives the call the next number, and an empty list. */
static ALWAYS_INLINE struct command *command_number(struct context *context, struct call call)
{
    struct command *command = context->command;
    timeline_advance(command->timeline);
    command->call = call;
    command->stack = NULL;
    command->count = command->image_count = 0;
    command->output = command->doubtful = 0;
    command->stores = command->needs_watch = command->unwatchable = false;
    return command;
}

/* The same for a call that gives the GPU work. */
static ALWAYS_INLINE struct command *command_begin(struct context *context, struct call call)
{
    totals_add(&context->totals->gpu_commands);
    context->timeline->busy = true;
    return command_number(context, call);
}

/* Adds an exact read of one run, which the caller may refine until it adds the next. */
static ALWAYS_INLINE struct access *command_add(struct command *command, struct buffer *buffer,
                                                enum role role, const struct shape *shape, uint64_t begin,
                                                uint64_t length)
{
    struct access *access = LIKELY(ARRAY_RESERVE(command->accesses, command->capacity, command->count + 1))
                                ? &command->accesses[command->count++]
                                : &command->spare;
    /* Every member is named, or the compiler first clears the whole. */
    access->buffer = buffer;
    access->origin = (struct origin){
        command->call, shape, debug_group_path(command->context), NULL, 0, role, 0, AS_CALLED};
    access->piece = (struct piece){begin, length, 0, 1, 0, 0, 0, NULL, false, false};
    access->bound = access->copied = access->rereads = access->reported = false;
    access->stages = access->uses = 0;
    access->draw = 0;
    access->index_buffer = NULL;
    access->data = NULL;
    return access;
}

/* Adds an access of which only an enclosing range is known. */
void command_add_bound(struct command *command, struct buffer *buffer, enum role role, struct range range,
                       bool writes);
/* Comes before the driver sees the call. */
void command_submit(struct command *command);
/* The CPU is about to reach these bytes with no command. Only the checks hear of that. */
void command_show(struct context *context, struct buffer *buffer, enum role role, struct range range,
                  bool writes, struct call call);
/* Call once the driver has the command, if `afterwork` is set. May drop the lock. */
void command_forwarded(struct context *context, struct call call);

#endif
