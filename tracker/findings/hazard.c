#include "tracker/findings/hazard.h"
#include "tracker/findings/describe.h"
#include "tracker/memory/contents.h"

bool hazard_find(struct hazard *hazard, const struct author *author, uint64_t after, const struct item *item)
{
    hazard->author = author;
    hazard->identity = author->key.stack;
    hazard->change = author->latest > after ? changes_find(author, after, item, &hazard->common) : NULL;
    if (hazard->change && item->access && item->piece->index_count && !item->piece->resolved) {
        contents_resolve_access(item->access);
        hazard->change = changes_find(author, after, item, &hazard->common);
    }
    return hazard->change;
}

static void describe_image(struct finding *finding, const struct item *item, struct range common)
{
    unsigned layer = common.begin % LEVEL_SIZE;
    if (layer)
        SAY(finding->detail, "layer %u of ", layer);
    SAY(finding->detail, "level %u of texture %u", (unsigned)(common.begin / LEVEL_SIZE),
        item->texture->name);
    if (item->name != item->texture->name)
        SAY(finding->detail, " (through view %u)", item->name);
    if (item_is_in_shader(item))
        SAY(finding->role, "the %s on unit %u", item->role == ROLE_IMAGE ? "image" : "texture", item->slot);
    else
        SAY(finding->role,
            item->role == ROLE_ATTACHMENT ? "a framebuffer attachment" : "the image to transfer");
}

struct finding *hazard_begin(struct command *command, enum rule rule, const struct item *item,
                             const struct hazard *hazard)
{
    const struct author_key *author = &hazard->author->key;
    struct finding_key key =
        finding_key(rule, command_stack(command), item->access ? item->access->buffer : NULL);
    key.more = hazard->identity;
    struct finding *finding = finding_begin(command->context, command->call, key);
    if (!finding)
        return NULL;
    finding->frame = finding->use_frame = command->timeline->now.frame;
    if (item->access) {
        finding_set_buffer(finding, item->access->buffer, hazard->common);
        describe_role(finding, &item->access->origin, access_footprint(item->access), hazard->common.begin);
        SAY(finding->detail, "byte %llu", (unsigned long long)hazard->common.begin);
    } else {
        describe_image(finding, item, hazard->common);
    }
    SET_TEXT(finding->shader, item->expression ?: author->expression);
    SAY(finding->related, "written by %s in frame %u", author->call, hazard->change->frame);
    finding_set_stack(finding, STACK_GPU_USE, key.stack);
    finding_set_stack(finding, STACK_RELATED, author->stack);
    const struct change *change = hazard->change;
    finding->events[0] = (struct event){finding->offset, finding->length, command->timeline->now.command, 0,
                                        EVENT_COLLISION, finding->frame};
    finding->events[1] = (struct event){
        change->range.begin, range_size(change->range), change->command, 0, EVENT_GUILTY_USE, change->frame};
    finding->event_count = 2;
    return finding;
}
