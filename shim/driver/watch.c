/* Swaps replicas in for one command, and everything back after it (tracker/state/watch.h). */
#include "shim/driver/code.h"
#include "shim/driver/inspect.h"
#include "shim/driver/record.h"
#include "shim/driver/replica.h"
#include <errno.h>
#include <stdio.h>

/* One of the command's programs. All but `program` may be used without the lock. */
struct part {
    struct program *program;
    GLuint name;
    uint32_t version;
    unsigned stages; /* that it runs in this command */
    bool watched, refused;
    struct blob *code;
    struct resource *resources;
    uint32_t resource_count;
    struct replica replica; /* taken out of the program meanwhile */
    struct record record;
};

struct swap {
    struct part parts[STAGES];
    unsigned count;
    bool separate; /* the programs are those of a pipeline */
    GLuint pipeline, own_pipeline;
    char why[WHY_SIZE];
};

#define EACH_PART(part, swap)             \
    struct part *part = (swap)->parts;    \
    part < (swap)->parts + (swap)->count; \
    part++

static __thread struct swap *thread_swap;

static bool give_up(struct swap *swap, const char *why)
{
    snprintf(swap->why, sizeof swap->why, "%s", why);
    return false;
}

static void add_part(struct swap *swap, struct program *program, unsigned stages)
{
    for (EACH_PART(part, swap)) {
        if (part->program == program) {
            part->stages |= stages;
            return;
        }
    }
    struct part *part = &swap->parts[swap->count++];
    *part = (struct part){.name = program->name, .version = program->version, .stages = stages};
    program_refer(&part->program, program);
}

static bool take_part(struct swap *swap, struct part *part)
{
    struct program *program = part->program;
    if (program->replica_refused)
        return false;
    if (program->replica_in_use)
        return give_up(swap, "another thread was being watched with it");
    if (!program->code || program->stale)
        return give_up(swap, "the source of a shader was not seen");
    if (program->rebound && code_is_spirv(program->code))
        return give_up(swap, "it is SPIR-V, and its bindings were changed");
    blob_refer(&part->code, program->code);
    if (!(part->resources = host_try_alloc(program->resource_count * sizeof *part->resources)))
        return give_up(swap, "memory ran out");
    part->resource_count = program->resource_count;
    for (uint32_t i = 0; i < part->resource_count; i++) {
        part->resources[i] = program->resources[i];
        if (part->resources[i].uses & RESOURCE_ASSUMED)
            return give_up(swap, "a shader could not be analysed");
    }
    if (program->needs_watch) {
        part->watched = program->replica_in_use = true;
        part->replica = program->replica;
        program->replica = (struct replica){0};
    }
    return true;
}

static bool gather(struct context *context, unsigned stages, struct swap *swap)
{
    swap->separate = !context->program;
    if (context->program)
        add_part(swap, context->program, stages);
    FOR_EACH_BIT (stage, swap->separate && context->pipeline ? stages : 0)
        if (context->pipeline->stages[stage])
            add_part(swap, context->pipeline->stages[stage], 1U << stage);
    if (!context->driver->can_watch)
        return give_up(swap, "the context lacks storage buffers");
    if (context->compiling_list || context->in_primitive)
        return give_up(swap, "it was used in a display list, or after glBegin");
    for (EACH_PART(part, swap))
        if (!take_part(swap, part))
            return false;
    return swap->count;
}

/* Returns the replicas to their programs. One whose program has changed stays with the swap. */
static void give_back(struct swap *swap, bool failed)
{
    for (EACH_PART(part, swap)) {
        struct program *program = part->program;
        if (failed && program->needs_watch && !program->listed_unwatched) {
            program->listed_unwatched = true;
            inspect_list_gap(UNCHECKED_UNWATCHED_SHADER, part->name, swap->why);
        }
        program->replica_in_use &= !part->watched;
        if (part->watched && program->version == part->version) {
            program->replica_refused = part->refused;
            program->replica = part->replica;
            part->replica = (struct replica){0};
        }
        program_refer(&part->program, NULL);
    }
}

static void conclude(struct context *context, struct swap *swap, bool failed)
{
    give_back(swap, failed);
    for (EACH_PART(part, swap)) {
        if (part->replica.name) {
            lock_drop(&context->group->lock);
            replica_delete(context->driver, &part->replica);
            lock_take(&context->group->lock);
        }
        record_free(&part->record);
        blob_refer(&part->code, NULL);
        host_free(part->resources, part->resource_count * sizeof *part->resources);
    }
    host_free(swap, sizeof *swap);
}

/* GL forgets which subroutines were chosen whenever a program or pipeline is bound. */
static bool has_subroutines(const struct driver *driver, const struct part *part)
{
    static const GLenum interfaces[STAGES] = {
        GL_VERTEX_SUBROUTINE_UNIFORM,          GL_FRAGMENT_SUBROUTINE_UNIFORM,
        GL_GEOMETRY_SUBROUTINE_UNIFORM,        GL_TESS_CONTROL_SUBROUTINE_UNIFORM,
        GL_TESS_EVALUATION_SUBROUTINE_UNIFORM, GL_COMPUTE_SUBROUTINE_UNIFORM};
    GLint count = 0;
    FOR_EACH_BIT (stage, driver->has_subroutines ? driver->stages & part->program->stages : 0)
        count += driver_resource_count(driver, part->name, interfaces[stage]);
    return count;
}

/* Whether the programs can be taken out of use and put back with no trace. */
static bool can_swap(const struct driver *driver, struct swap *swap)
{
    if (driver_integer(driver, GL_TRANSFORM_FEEDBACK_ACTIVE) &&
        !driver_integer(driver, GL_TRANSFORM_FEEDBACK_PAUSED))
        return give_up(swap, "transform feedback was active");
    swap->pipeline = driver_integer(driver, GL_PROGRAM_PIPELINE_BINDING);
    if ((GLuint)driver_integer(driver, GL_CURRENT_PROGRAM) != (swap->separate ? 0 : swap->parts[0].name) ||
        (swap->separate && !swap->pipeline))
        return give_up(swap, "the driver had another program in use");
    for (EACH_PART(part, swap)) {
        if (!driver->IsProgram(part->name) || driver_program_integer(driver, part->name, GL_DELETE_STATUS) ||
            !driver_program_integer(driver, part->name, GL_LINK_STATUS))
            return give_up(swap, "it was in use after its deletion, or after a link that failed");
        if (has_subroutines(driver, part))
            return give_up(swap, "a stage has subroutines");
        FOR_EACH_BIT (stage, swap->separate ? part->stages : 0) {
            GLint present = 0;
            if (driver->stages >> stage & 1)
                driver->GetProgramPipelineiv(swap->pipeline, driver_shader_types[stage], &present);
            if (!present && !(part->program->stages >> stage & 1))
                part->stages &= ~(1U << stage);
            else if ((GLuint)present != part->name)
                return give_up(swap, "the driver had another program in use");
        }
    }
    return true;
}

/* A shader that records has side effects, so the driver may run it where it would have skipped it. */
static bool counts_invocations(const struct driver *driver, struct swap *swap)
{
    static const GLenum targets[] = {GL_VERTEX_SHADER_INVOCATIONS, GL_FRAGMENT_SHADER_INVOCATIONS,
                                     GL_GEOMETRY_SHADER_INVOCATIONS, GL_TESS_CONTROL_SHADER_PATCHES,
                                     GL_TESS_EVALUATION_SHADER_INVOCATIONS};
    unsigned recording = 0;
    for (EACH_PART(part, swap))
        for (uint32_t i = 0; driver->has_statistics && i < part->resource_count; i++)
            recording |= part->resources[i].needs_watch ? part->resources[i].stages & part->stages : 0;
    GLint query = 0;
    FOR_EACH_BIT (stage, recording & DRAW_STAGES)
        if (!query)
            driver->GetQueryiv(targets[stage], GL_CURRENT_QUERY, &query);
    return query;
}

/* By a storage block of any of the command's programs, or by the record of another. */
static bool is_taken(struct swap *swap, const struct part *asker, uint32_t binding)
{
    for (EACH_PART(part, swap)) {
        if (part != asker && part->replica.name && part->replica.record_binding == binding)
            return true;
        for (uint32_t i = 0; i < part->resource_count; i++)
            if (part->resources[i].role == ROLE_STORAGE && part->resources[i].binding == binding)
                return true;
    }
    return false;
}

static bool prepare_replica(const struct context *context, struct swap *swap, struct part *part)
{
    struct replica *replica = &part->replica;
    if (replica->name && is_taken(swap, part, replica->record_binding))
        replica_delete(context->driver, replica);
    if (replica->name)
        return true;
    replica->record_binding = driver_integer(context->driver, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS);
    do {
        if (!replica->record_binding--)
            return give_up(swap, "it uses every storage binding");
    } while (is_taken(swap, part, replica->record_binding));
    part->refused = !replica_make(context, part->name, part->code, replica, swap->why);
    return !part->refused;
}

static bool fetch_records(const struct driver *driver, struct swap *swap)
{
    bool read = true;
    for (EACH_PART(part, swap))
        if (part->record.words)
            read &= record_fetch(driver, &part->replica, &part->record);
    return read || give_up(swap, "its record could not be read");
}

static void use_replicas(const struct driver *driver, struct swap *swap)
{
    if (!swap->separate) {
        driver->UseProgram(swap->parts[0].watched ? swap->parts[0].replica.name : swap->parts[0].name);
        return;
    }
    driver->GenProgramPipelines(1, &swap->own_pipeline);
    for (EACH_PART(part, swap))
        driver->UseProgramStages(swap->own_pipeline, part->stages,
                                 part->watched ? part->replica.name : part->name);
    driver->BindProgramPipeline(swap->own_pipeline);
}

static bool swap_in(struct context *context, struct swap *swap)
{
    const struct driver *driver = context->driver;
    if (!context->runs_commands)
        context->runs_commands = record_is_possible(driver) ? 1 : -1;
    if (context->runs_commands < 0)
        return give_up(swap, "the driver runs no commands");
    if (!can_swap(driver, swap))
        return false;
    if (counts_invocations(driver, swap))
        return give_up(swap, "a query was counting its invocations");
    for (EACH_PART(part, swap))
        if (part->watched && !prepare_replica(context, swap, part))
            return false;
    for (EACH_PART(part, swap)) {
        if (!part->watched)
            continue;
        if (!record_bind(context, &part->replica, part->resources, part->resource_count, &part->record)) {
            fetch_records(driver, swap);
            return give_up(swap, "the size of a binding could not be learned");
        }
        replica_update(driver, part->name, &part->replica);
    }
    use_replicas(driver, swap);
    return true;
}

static bool swap_out(struct context *context, struct swap *swap)
{
    const struct driver *driver = context->driver;
    if (swap->separate) {
        driver->BindProgramPipeline(swap->pipeline);
        driver->DeleteProgramPipelines(1, &swap->own_pipeline);
    } else {
        driver->UseProgram(swap->parts[0].name);
    }
    return fetch_records(driver, swap);
}

/* Runs `step` without the lock, unheard by the program's debug output, and with its storage buffer put back.
 */
static bool unnoticed(struct context *context, struct swap *swap,
                      bool (*step)(struct context *, struct swap *))
{
    const struct driver *driver = context->driver;
    lock_drop(&context->group->lock);
    GLuint bound = driver_integer(driver, GL_SHADER_STORAGE_BUFFER_BINDING);
    bool done =
        step == swap_out || !bound || driver->IsBuffer(bound) || give_up(swap, "a deleted buffer was bound");
    if (done) {
        bool heard = driver->has_debug && driver->IsEnabled(GL_DEBUG_OUTPUT);
        if (heard)
            driver->Disable(GL_DEBUG_OUTPUT);
        done = step(context, swap);
        driver->BindBuffer(GL_SHADER_STORAGE_BUFFER, bound);
        if (heard)
            driver->Enable(GL_DEBUG_OUTPUT);
    }
    lock_take(&context->group->lock);
    return done;
}

bool host_watch_begin(struct context *context, unsigned stages)
{
    if (thread_swap) /* a debug callback is drawing */
        return false;
    int saved = errno;
    struct swap *swap = host_alloc(sizeof *swap);
    if (gather(context, stages, swap) && unnoticed(context, swap, swap_in))
        thread_swap = swap;
    else
        conclude(context, swap, true);
    errno = saved;
    return thread_swap;
}

struct listener {
    struct context *context;
    void (*touched)(struct context *, const struct touch *, void *);
    void *data;
};

static void pass_on(const struct touch *touch, void *data)
{
    const struct listener *listener = data;
    listener->touched(listener->context, touch, listener->data);
}

void host_watch_end(struct context *context, void (*touched)(struct context *, const struct touch *, void *),
                    void *data)
{
    int saved = errno;
    struct swap *swap = thread_swap;
    thread_swap = NULL;
    bool read = unnoticed(context, swap, swap_out);
    for (EACH_PART(part, swap))
        if (read && part->watched && part->program->version == part->version)
            record_report(&part->record, &part->replica, part->program, pass_on,
                          &(struct listener){context, touched, data});
    conclude(context, swap, !read);
    errno = saved;
}
