/* missing-shader-barrier: a command uses what a shader stored, and no glMemoryBarrier since has named that
 * use.
 *
 * Where only running the shaders can tell, they are watched. A pair of commands that has been judged that way
 * raises no warning afterwards. It is watched again when its calls have more bytes in common than were
 * judged, and now and then, since the shaders' indices may change. */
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

/* A shader picks its own texels, so it is certain to meet a store only if each level that it can reach has
 * one, over all its layers. Levels that no call has named hold nothing to sample. */
static bool is_certain(const struct command *command, const struct item *item)
{
    if (!item->texture || !item_is_in_shader(item))
        return true;
    if (item->optional)
        return false;
    uint64_t visible = visible_up_to(command, item, false);
    struct item level = *item;
    level.piece = &level.images;
    level.images.repeat = 1;
    for (uint32_t i = 0;
         i < item->piece->repeat && level.images.begin / LEVEL_SIZE < item->texture->named_levels;
         i++, level.images.begin += LEVEL_SIZE) {
        struct hazard hazard;
        const struct author *author = check_changes(item, CHECK_barriers)->authors;
        while (author && !(hazard_find(&hazard, author, visible, &level) &&
                           range_contains(hazard.change->range, piece_range(level.piece))))
            author = author->next;
        if (!author)
            return false;
    }
    return true;
}

/* A store and a use, each known by its callers and its program. */
struct pair {
    struct pair_key {
        const struct stack *store, *use;
        uint32_t role;
        uint16_t store_program, use_program;
    } key;
    struct range judged;      /* what they had in common, counted from the start of the store */
    uint32_t doubts, repeats; /* unwatched times, beyond those bytes and within them */
};

/* How many of the next commands to watch, after the pair came unwatched. */
static uint8_t watches_for(struct pair *pair, struct range common)
{
    enum { CHANCE_BITS = 12 };
    bool is_new = !range_contains(pair->judged, common);
    uint32_t count = is_new ? ++pair->doubts : ++pair->repeats;
    if (is_new && count <= SUSPECT_WATCHES)
        return SUSPECT_WATCHES;
    bool due = is_power_of_two(count) || !(hash_bytes(&count, sizeof count) >> (32 - CHANCE_BITS));
    return !due ? 0 : is_new ? SUSPECT_WATCHES : SUSPECT_WATCHES / 8;
}

/* From the weakest. Watching could settle the second, but cannot see what a sampler takes. */
enum evidence { NONE, SUSPECTED, UNPROVABLE, PROVEN };

static enum evidence weigh(struct command *command, const struct item *item, struct hazard *hazard)
{
    struct group *group = command->context->group;
    const struct change *store = hazard->change;
    struct pair_key key = {hazard->author->key.stack, command_stack(command), item->role, store->program,
                           command_program(command)};
    struct pair *pair = group_record(group, &key, sizeof key, sizeof *pair);
    struct range common = {hazard->common.begin - store->range.begin,
                           hazard->common.end - store->range.begin};
    /* Transform feedback begins at the start of its first buffer. */
    bool use_watched = item->knowledge == WATCHED,
         captures = item->role == ROLE_FEEDBACK && !item->slot && hazard->common.begin == item->piece->begin,
         known =
             (use_watched || captures || !item->likely) && (store->watched || !hazard->author->key.likely);
    if (known) {
        pair->judged = range_hull(pair->judged, common);
        suspicion_settle(group, RULE_MAYBE_MISSING_SHADER_BARRIER, pair, NULL);
    }
    if (use_watched || store->watched) /* what it really touched comes as an item or a change of its own */
        return NONE;
    if (known)
        return is_certain(command, item) ? PROVEN : UNPROVABLE;
    uint8_t watches = watches_for(pair, common);
    *item->suspected = greater(*item->suspected, watches);
    hazard->identity = pair;
    return range_empty(pair->judged) ? SUSPECTED : NONE;
}

/* The hazard to report, and the bits that the whole command lacks. */
struct verdict_on_command {
    struct hazard hazard;
    uint32_t index;
    enum evidence evidence;
    GLbitfield bits;
};

static void judge(struct command *command, const struct item *item, uint32_t index,
                  struct verdict_on_command *verdict)
{
    const struct changes *stores = check_changes(item, CHECK_barriers);
    /* Each command may well store its own texels. */
    if (!stores || !needed_bits[item->role] ||
        (item->texture && item->role == ROLE_IMAGE && !(item->uses & (RESOURCE_READS | RESOURCE_ATOMICS))))
        return;
    uint64_t visible = visible_up_to(command, item, false), by_region = 0;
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
        enum evidence evidence = weigh(command, item, &hazard);
        verdict->bits |= evidence ? needed_bits[item->role] : 0;
        if (evidence > verdict->evidence)
            *verdict = (struct verdict_on_command){hazard, index, evidence, verdict->bits};
    }
}

static void report(struct command *command, const struct verdict_on_command *verdict)
{
    struct item item;
    item_at(command, verdict->index, &item);
    struct finding *finding = hazard_begin(command,
                                           verdict->evidence == PROVEN ? RULE_MISSING_SHADER_BARRIER
                                                                       : RULE_MAYBE_MISSING_SHADER_BARRIER,
                                           &item, &verdict->hazard);
    if (!finding)
        return;
    SAY(finding->detail,
        verdict->hazard.author->key.likely ? " may have been stored by a shader" : " was stored by a shader");
    describe_barriers(finding, command->timeline, &verdict->hazard);
    SAY(finding->fix, "add glMemoryBarrier(");
    say_bits(finding->fix, sizeof finding->fix, verdict->bits);
    SAY(finding->fix, ") between them");
    if (verdict->evidence != SUSPECTED)
        finding_end(finding);
    else
        suspicion_hold(command->context->group, finding, verdict->hazard.identity, NULL);
}

/* With no compiler to ask, most blocks would seem to be stored to; that gap is listed. */
static bool stores_in_shader(const struct item *item)
{
    return item_is_in_shader(item) && !(item->uses & RESOURCE_ASSUMED) &&
           (item->writes ||
            (item->knowledge == WATCHED && item->uses & (RESOURCE_STORES | RESOURCE_ATOMICS)));
}

static OUT_OF_LINE void follow(struct command *command)
{
    struct verdict_on_command verdict = {0};
    struct item item;
    struct changes *stores;
    FOR_EACH_ITEM (item, command)
        judge(command, &item, item_index, &verdict);
    if (verdict.evidence)
        report(command, &verdict);
    FOR_EACH_ITEM (item, command)
        if (stores_in_shader(&item))
            check_add_change(command, &item, CHECK_barriers);
        else if (item.writes && (!item.likely || item.role == ROLE_FEEDBACK) && !item_is_in_shader(&item) &&
                 (stores = check_changes(&item, CHECK_barriers)))
            changes_remove(stores, piece_range(item.piece));
}

static void on_command(struct command *command)
{
    if (UNLIKELY(command->context->group->shaders_store))
        follow(command);
}

static void on_overwrite(struct command *command, struct buffer *buffer, struct range range)
{
    (void)command;
    check_remove_changes(buffer, range, CHECK_barriers);
}

const struct check barriers_check = {
    .command = on_command, .publish = on_overwrite, .discard = on_overwrite, .release = changes_free};
