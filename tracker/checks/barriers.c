/* missing-shader-barrier: a command uses what a shader stored, and no glMemoryBarrier since has named that
 * use.
 *
 * Where only running the shaders can tell, they are watched. A pair of calls that has been judged that way
 * raises no warning afterwards, and is watched again now and then. */
#include "tracker/order/barriers.h"
#include "tracker/checks/check.h"
#include "tracker/findings/hazard.h"
#include "tracker/findings/suspicion.h"

static const GLbitfield needed_bits[ROLE_COUNT] = {
    [ROLE_VERTEX] = GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT,
    [ROLE_INSTANCE] = GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT,
    [ROLE_INDEX] = GL_ELEMENT_ARRAY_BARRIER_BIT,
    [ROLE_INDIRECT] = GL_COMMAND_BARRIER_BIT,
    [ROLE_PARAMETER] = GL_COMMAND_BARRIER_BIT,
    [ROLE_UNIFORM] = GL_UNIFORM_BARRIER_BIT,
    [ROLE_STORAGE] = GL_SHADER_STORAGE_BARRIER_BIT,
    [ROLE_ATOMIC] = GL_ATOMIC_COUNTER_BARRIER_BIT,
    [ROLE_TEXTURE] = GL_TEXTURE_FETCH_BARRIER_BIT,
    [ROLE_IMAGE] = GL_SHADER_IMAGE_ACCESS_BARRIER_BIT,
    [ROLE_FEEDBACK] = GL_TRANSFORM_FEEDBACK_BARRIER_BIT,
    [ROLE_UNPACK] = GL_PIXEL_BUFFER_BARRIER_BIT,
    [ROLE_PACK] = GL_PIXEL_BUFFER_BARRIER_BIT,
    [ROLE_COPY_SOURCE] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_COPY_TARGET] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_CLEAR] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_UPLOAD] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_QUERY] = GL_QUERY_BUFFER_BARRIER_BIT,
    [ROLE_DOWNLOAD] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_MAP] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [ROLE_TEXTURE_UPDATE] = GL_TEXTURE_UPDATE_BARRIER_BIT,
    [ROLE_ATTACHMENT] = GL_FRAMEBUFFER_BARRIER_BIT,
};

static void say_bits(char *text, size_t size, GLbitfield bits)
{
    static const char *const names[] = {"VERTEX_ATTRIB_ARRAY",
                                        "ELEMENT_ARRAY",
                                        "UNIFORM",
                                        "TEXTURE_FETCH",
                                        NULL,
                                        "SHADER_IMAGE_ACCESS",
                                        "COMMAND",
                                        "PIXEL_BUFFER",
                                        "TEXTURE_UPDATE",
                                        "BUFFER_UPDATE",
                                        "FRAMEBUFFER",
                                        "TRANSFORM_FEEDBACK",
                                        "ATOMIC_COUNTER",
                                        "SHADER_STORAGE",
                                        "CLIENT_MAPPED_BUFFER",
                                        "QUERY_BUFFER"};
    const char *between = "";
    if (bits == GL_ALL_BARRIER_BITS)
        describe_text(text, size, "GL_ALL_BARRIER_BITS");
    else
        FOR_EACH_BIT (bit, bits & ((1U << COUNT_OF(names)) - 1) & ~GL_SHADER_GLOBAL_ACCESS_BARRIER_BIT_NV) {
            describe_text(text, size, "%sGL_%s_BARRIER_BIT", between, names[bit]);
            between = " | ";
        }
}

/* Lists the barriers between the two commands, and draws them. */
static void describe_barriers(struct finding *finding, const struct timeline *timeline,
                              const struct hazard *hazard)
{
    const struct change *store = hazard->change;
    struct event *event = finding->events + finding->event_count;
    GLbitfield whole = 0, by_region = 0;
    const struct barrier_record *record;
    for (uint64_t age = 0; (record = barriers_at(timeline, age)) && record->moment.command > store->command;
         age++) {
        *event++ =
            (struct event){record->bits, 0, record->moment.command, 0, EVENT_BARRIER, record->moment.frame};
        by_region |= record->by_region ? record->bits : 0;
    }
    finding->event_count = event - finding->events;
    FOR_EACH_BIT (bit, UINT16_MAX)
        whole |= barriers_last(timeline, 1U << bit) > store->command ? 1U << bit : 0;
    if (whole) {
        SAY(finding->detail, ", and the barriers since had only ");
        say_bits(finding->detail, sizeof finding->detail, whole);
    } else {
        SAY(finding->detail, by_region ? ", and glMemoryBarrierByRegion orders only fragment shaders"
                                       : ", and no barrier came since");
    }
}

/* The stores up to this command are visible to the item. */
static uint64_t visible_up_to(const struct command *command, const struct item *item, bool from_fragments)
{
    const struct timeline *timeline = command->timeline;
    GLbitfield bits = needed_bits[item->role];
    /* GL names no bit for making mipmaps. Storing over a store uses nothing of it, and only has to come
     * later. */
    if (item->role == ROLE_TEXTURE_UPDATE && strstr(command->call.name, "Mipmap"))
        bits |= GL_TEXTURE_FETCH_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT;
    else if (item_is_in_shader(item) && !(item->uses & (RESOURCE_READS | RESOURCE_ATOMICS)))
        bits = UINT16_MAX;
    uint64_t visible = timeline->proven;
    FOR_EACH_BIT (bit, bits)
        visible = greater(visible, from_fragments && item->stages == GL_FRAGMENT_SHADER_BIT
                                       ? barriers_last_for_fragments(timeline, 1U << bit)
                                       : barriers_last(timeline, 1U << bit));
    return visible;
}

/* A shader picks its own texels, so of several images only the first is certain, and only if all of it was
 * stored. */
static bool is_certain(const struct item *item, const struct hazard *hazard)
{
    struct range first = {item->piece->begin, item->piece->begin + item->piece->length};
    if (item->role == ROLE_FEEDBACK) /* it begins at the start of its first buffer */
        return !item->slot && hazard->common.begin == first.begin && !hazard->author->key.likely;
    return !item->likely && !hazard->author->key.likely &&
           (item->access || !item_is_in_shader(item) || range_contains(hazard->change->range, first));
}

struct pair {
    const struct stack *store, *use;
    uintptr_t role;
};

static void note_judged(struct group *group, struct pair pair)
{
    if (group_find_interned(group, &pair, sizeof pair))
        return;
    group_intern(group, &pair, sizeof pair);
    suspicion_settle(group, RULE_MAYBE_MISSING_SHADER_BARRIER, pair.store, pair.use);
}

/* The hazard to report, and the bits that the whole command lacks. */
struct verdict_on_command {
    struct hazard hazard;
    uint32_t index;
    bool certain;
    GLbitfield bits[2]; /* by whether that is certain */
};

static void judge(struct command *command, const struct item *item, uint32_t index,
                  const struct changes *stores, struct verdict_on_command *verdict)
{
    struct group *group = command->context->group;
    uint64_t visible = visible_up_to(command, item, false), by_region = 0;
    if (item->texture && item->role == ROLE_IMAGE && !(item->uses & (RESOURCE_READS | RESOURCE_ATOMICS)))
        return; /* each command may well store its own texels */
    for (const struct author *author = stores->authors; author && author->latest > visible;
         author = author->next) {
        struct hazard hazard;
        bool from_fragments = author->key.stages == GL_FRAGMENT_SHADER_BIT;
        if (author->key.timeline != command->timeline || (author->key.atomic && item_is_only_atomic(item)))
            continue;
        if (from_fragments && !by_region)
            by_region = visible_up_to(command, item, true);
        if (!hazard_find(&hazard, author, from_fragments ? by_region : visible, item) ||
            hazard.change->command == command->timeline->now.command ||
            timeline_is_proven(command->timeline, hazard.change->command))
            continue;
        struct pair pair = {author->key.stack, command_stack(command), item->role};
        bool watched = item->knowledge == WATCHED || hazard.change->watched,
             certain = is_certain(item, &hazard);
        if (certain || (watched && (item->knowledge == WATCHED || !item->likely) &&
                        (hazard.change->watched || !author->key.likely)))
            note_judged(group, pair);
        if (watched)
            continue;
        if (!certain) {
            bool judged = group_find_interned(group, &pair, sizeof pair);
            uint8_t *suspected = item->suspected;
            if (site_allows(&group->sites, command->call, SITE_DOUBTS, judged ? 0 : SUSPECT_WATCHES))
                *suspected = greater(*suspected, judged ? SUSPECT_WATCHES / 32 : SUSPECT_WATCHES);
            if (judged)
                continue;
        }
        verdict->bits[certain] |= needed_bits[item->role];
        if (!verdict->hazard.change || certain > verdict->certain) {
            verdict->hazard = hazard;
            verdict->index = index;
            verdict->certain = certain;
        }
    }
}

static void report(struct command *command, const struct verdict_on_command *verdict)
{
    struct item item;
    item_at(command, verdict->index, &item);
    struct finding *finding = hazard_begin(
        command, verdict->certain ? RULE_MISSING_SHADER_BARRIER : RULE_MAYBE_MISSING_SHADER_BARRIER, &item,
        &verdict->hazard);
    if (!finding)
        return;
    SAY(finding->detail,
        verdict->hazard.author->key.likely ? " may have been stored by a shader" : " was stored by a shader");
    describe_barriers(finding, command->timeline, &verdict->hazard);
    SAY(finding->fix, "add glMemoryBarrier(");
    say_bits(finding->fix, sizeof finding->fix, verdict->bits[false] | verdict->bits[true]);
    SAY(finding->fix, ") between them");
    if (verdict->certain)
        finding_end(finding);
    else
        suspicion_hold(command->context->group, finding, verdict->hazard.author->key.stack,
                       command_stack(command));
}

static struct changes *stores_of(const struct item *item)
{
    return *item->check_states ? (*item->check_states)[CHECK_barriers] : NULL;
}

static OUT_OF_LINE void follow(struct command *command)
{
    struct verdict_on_command verdict = {0};
    struct item item;
    FOR_EACH_ITEM (item, command)
        if (item.piece->length && stores_of(&item))
            judge(command, &item, item_index, stores_of(&item), &verdict);
    if (verdict.hazard.change)
        report(command, &verdict);
    FOR_EACH_ITEM (item, command) {
        if (!item.piece->length)
            continue;
        if (!item_is_in_shader(&item)) {
            if (item.writes && !item.likely && stores_of(&item))
                changes_remove(stores_of(&item), piece_range(item.piece));
        } else if (item.uses & RESOURCE_ASSUMED) {
            continue; /* with no compiler to ask, most blocks would seem to be stored to; that gap is listed
                       */
        } else if (item.writes ||
                   (item.knowledge == WATCHED && item.uses & (RESOURCE_STORES | RESOURCE_ATOMICS))) {
            changes_add(check_states_obtain(item.check_states, CHECK_barriers, sizeof(struct changes)),
                        command, &item);
        }
    }
}

static void on_command(struct command *command)
{
    if (UNLIKELY(command->context->group->shaders_store))
        follow(command);
}

static void on_overwrite(struct command *command, struct buffer *buffer, struct range range)
{
    (void)command;
    if (check_state(buffer, CHECK_barriers))
        changes_remove(buffer->check_states[CHECK_barriers], range);
}

const struct check barriers_check = {
    .command = on_command, .publish = on_overwrite, .discard = on_overwrite, .release = changes_free};
