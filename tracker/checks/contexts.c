/* unsynchronized-contexts: one context uses what another changed, with no proof or glWaitSync between them.
 * Changes are followed from when a second context joins the group. Where a shader chooses the bytes, the next
 * commands are watched. */
#include "tracker/checks/check.h"
#include "tracker/findings/hazard.h"

static void report(struct command *command, const struct item *item, const struct hazard *hazard)
{
    struct finding *finding = hazard_begin(command, RULE_UNSYNCHRONIZED_CONTEXTS, item, hazard);
    if (!finding)
        return;
    SAY(finding->detail, " was changed by another context, which %s",
        hazard->author->key.timeline->flushed >= hazard->change->command
            ? "has flushed since; but a flush does not wait, and this context has waited for no fence placed "
              "after the change"
            : "has not even flushed since");
    SAY(finding->related, " of the other context"); /* each counts its own swaps */
    finding_end(finding);
}

/* Only running a shader tells what it stores. Transform feedback and a depth attachment seldom go unwritten.
 */
static bool is_guess(enum role role, bool likely)
{
    return likely && role != ROLE_FEEDBACK && role != ROLE_ATTACHMENT;
}

static bool judge(struct command *command, const struct item *item, bool *shared)
{
    const struct changes *changes = check_changes(item, CHECK_contexts);
    for (const struct author *author = changes ? changes->authors : NULL; author; author = author->next) {
        const struct timeline *other = author->key.timeline;
        struct hazard hazard;
        if (other == command->timeline)
            continue;
        *shared = true;
        /* Two contexts may well write their own parts of one image. */
        if ((item->likely && item->knowledge != WATCHABLE) || (item->texture && item->writes) ||
            (author->key.atomic && item_is_only_atomic(item)) ||
            !hazard_find(&hazard, author, greater(other->presumed, timeline_known(command->timeline, other)),
                         item))
            continue;
        if (!item->likely && !is_guess(author->key.role, author->key.likely)) {
            report(command, item, &hazard);
            return true;
        }
        if (site_allows(&command->context->group->sites, command->call, SITE_DOUBTS, SUSPECT_WATCHES))
            *item->suspected = SUSPECT_WATCHES;
    }
    return false;
}

static OUT_OF_LINE void follow(struct command *command)
{
    struct item item;
    bool shared = false;
    FOR_EACH_ITEM (item, command)
        if (judge(command, &item, &shared))
            break;
    if (shared)
        totals_add(&command->context->totals->shared_uses);
    FOR_EACH_ITEM (item, command)
        if (item.writes && item.role != ROLE_MAP &&
            (!is_guess(item.role, item.likely) || item.knowledge == WATCHABLE))
            check_add_change(command, &item, CHECK_contexts);
}

static bool is_shared(const struct group *group)
{
    return UNLIKELY(group->timelines->next) && !group->hidden_proofs;
}

static void on_command(struct command *command)
{
    if (is_shared(command->context->group))
        follow(command);
}

static void on_publish(struct command *command, struct buffer *buffer, struct range range)
{
    struct piece piece = piece_of(range);
    if (is_shared(buffer->group))
        check_add_change(
            command, &(struct item){.check_states = &buffer->check_states, .piece = &piece, .role = ROLE_MAP},
            CHECK_contexts);
}

static void on_discard(struct command *command, struct buffer *buffer, struct range range)
{
    (void)command;
    check_remove_changes(buffer, range, CHECK_contexts);
}

const struct check contexts_check = {
    .command = on_command, .publish = on_publish, .discard = on_discard, .release = changes_free};
