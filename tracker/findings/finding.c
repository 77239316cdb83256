#include "tracker/findings/finding.h"
#include "reports/record/format.h"
#include "tracker/findings/cause.h"
#include "tracker/findings/describe.h"
#include "tracker/memory/hunt.h"
#include "tracker/state/bindings.h"
#include "tracker/state/debug_group.h"

enum { DELETED_NAMES = 1024 };

struct finding_key finding_key(enum rule rule, const struct stack *stack, const struct buffer *buffer)
{
    uintptr_t label = 0;
    for (const char *at = buffer && buffer->label ? buffer->label : ""; *at; at++) {
        if (at[0] == '0' && at[1] == 'x')
            at += 1 + strspn(at + 2, "0123456789abcdefABCDEF");
        else if (*at < '0' || *at > '9')
            label = label * 131 + (uint8_t)*at;
    }
    return (struct finding_key){rule, label, stack, buffer ? buffer->creation : NULL, NULL};
}

static struct known_finding *create(struct group *group, struct finding_key key)
{
    struct known_finding *known = host_alloc(sizeof *known);
    *known = (struct known_finding){key, host_finding_id(), HUNT_BUDGET,
                                    .record = host_alloc(sizeof *known->record)};
    known->record->id = known->id;
    known->record->rule = key.rule;
    known->record->frame = group->frame;
    LL_PREPEND(group->findings->all, known);
    return known;
}

struct known_finding *finding_obtain(struct group *group, struct finding_key key)
{
    struct findings *findings = group->findings;
    struct known_finding *known = findings->recent;
    if (!known || memcmp(&known->key, &key, sizeof key) != 0)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot read a pointer's bytes
        HASH_FIND(hh, findings->table, &key, sizeof key, known);
    if (!known) {
        known = create(group, key);
        HASH_ADD(hh, findings->table, key, sizeof key, known);
    }
    return findings->recent = known;
}

struct known_finding *finding_add_variant(struct group *group, struct known_finding *last)
{
    return last->variant = create(group, last->key);
}

bool finding_count(struct known_finding *known)
{
    host_count(known->id);
    return !known->count++;
}

void findings_free(struct group *group)
{
    struct known_finding *known, *next;
    HASH_CLEAR(hh, group->findings->table);
    LL_FOREACH_SAFE (group->findings->all, known, next) {
        host_free(known->record, sizeof *known->record);
        host_free(known, sizeof *known);
    }
    host_free(group->findings->deleted, DELETED_NAMES * sizeof(struct deleted_name));
    host_free(group->findings, sizeof *group->findings);
}

void finding_set_stack(struct finding *finding, enum stack_kind kind, const struct stack *stack)
{
    if (stack)
        finding->stacks[kind] = *stack;
}

static void set_thread(struct finding *finding, struct thread_name thread)
{
    finding->thread_id = thread.id;
    memcpy(finding->thread, thread.text, sizeof finding->thread);
}

void finding_set_buffer(struct finding *finding, const struct buffer *buffer, struct range range)
{
    finding->buffer_name = buffer->name;
    finding->buffer_size = buffer->size;
    finding->offset = range.begin;
    finding->length = range_size(range);
    SET_TEXT(finding->label, buffer->label);
    finding_set_stack(finding, STACK_CREATION, buffer->creation);
    finding_set_stack(finding, STACK_DELETION, buffer->deleted ? buffer->deletion : NULL);
    finding_set_stack(finding, STACK_MAP, buffer->view ? buffer->view->stack : NULL);
}

void finding_note_deletion(const struct buffer *buffer)
{
    struct findings *findings = buffer->group->findings;
    findings->deleted = findings->deleted ?: host_alloc(DELETED_NAMES * sizeof(struct deleted_name));
    findings->deleted[buffer->name % DELETED_NAMES] = (struct deleted_name){buffer->name, buffer->deletion};
}

const struct stack *finding_deletion_of(const struct group *group, GLuint name)
{
    const struct deleted_name *deleted = group->findings->deleted;
    return deleted && deleted[name % DELETED_NAMES].name == name ? deleted[name % DELETED_NAMES].stack : NULL;
}

void finding_set_deletion(struct finding *finding, const struct stack *deletion)
{
    if (!deletion)
        return;
    finding_set_stack(finding, STACK_DELETION, deletion);
    SAY(finding->detail, ": the buffer was deleted");
    SET_TEXT(finding->fix, "delete the buffer only after its last use, or use the one that replaces it; "
                           "deleting a buffer unbinds it");
}

void finding_set_use(struct finding *finding, const struct use *use, struct moment moment, struct range range)
{
    finding_set_buffer(finding, use->buffer, range);
    finding->frame = use->timeline->now.frame;
    finding->use_frame = moment.frame;
    SET_TEXT(finding->call, use->origin.call.name);
    SET_TEXT(finding->debug_group, use->origin.debug_group);
    finding_set_stack(finding, STACK_GPU_USE, use->stack);
    describe_role(finding, &use->origin, use_footprint(use), range.begin);
    describe_events(finding, use->buffer, use->timeline, moment, use->range);
}

bool finding_improve_witness(struct finding *finding, const struct witness *witness)
{
    if (!witness || finding->access_exact || (finding->stacks[STACK_ACCESS].depth && !witness->certain))
        return false;
    finding->access_kind = witness->kind;
    finding->access_exact = witness->certain;
    finding_set_stack(finding, STACK_ACCESS, witness->stack);
    set_thread(finding, witness->thread);
    return true;
}

/* These are plain from the call's arguments. All other errors rest on what earlier calls have done. */
static bool needs_no_state(enum rule rule)
{
    return rule == RULE_COHERENT_WITHOUT_PERSISTENT || rule == RULE_INVALID_STORAGE_FLAGS ||
           rule == RULE_INVALID_STORAGE_SIZE || rule == RULE_INVALID_MAP_FLAGS;
}

struct finding *finding_begin_earlier(struct group *group, struct call call, struct finding_key key)
{
    if (host_calls_unseen && rules[key.rule].severity == SEVERITY_ERROR && !needs_no_state(key.rule))
        return NULL;
    struct known_finding *known = finding_obtain(group, key);
    if (!finding_count(known))
        return NULL;
    struct finding *finding = known->record;
    known->record = NULL;
    finding->access_kind = ACCESS_CALL;
    finding->access_exact = true;
    SET_TEXT(finding->call, call.name);
    finding_set_stack(finding, STACK_ACCESS, key.stack);
    return finding;
}

struct finding *finding_begin(struct context *context, struct call call, struct finding_key key)
{
    struct finding *finding = finding_begin_earlier(context->group, call, key);
    if (finding) {
        set_thread(finding, host_thread());
        SET_TEXT(finding->debug_group, debug_group_path(context));
    }
    return finding;
}

struct finding *finding_begin_access(struct command *command, enum rule rule, struct access *access,
                                     struct range range)
{
    if (access->reported)
        return NULL;
    access->reported = true;
    const struct stack *stack = command_stack(command);
    struct finding *finding =
        finding_begin(command->context, command->call, finding_key(rule, stack, access->buffer));
    if (!finding)
        return NULL;
    finding_set_buffer(finding, access->buffer, range);
    finding_set_stack(finding, STACK_GPU_USE, stack);
    finding->frame = finding->use_frame = command->timeline->now.frame;
    if (access->draw)
        SAY(finding->detail, "in draw %u of the call, ", access->draw - 1);
    describe_role(finding, &access->origin, access_footprint(access),
                  lesser(range.begin, piece_range(&access->piece).end - 1));
    return finding;
}

void finding_end(struct finding *finding)
{
    host_report(finding);
    host_free(finding, sizeof *finding);
}

static struct finding *begin_invalid(struct context *context, enum rule rule, struct call call,
                                     const char *format, va_list arguments)
{
    struct finding *finding = finding_begin(context, call, finding_key(rule, host_callers(call.pc), NULL));
    if (!finding)
        return NULL;
    format_text(finding->detail, sizeof finding->detail, format, arguments);
    char *advice = strchr(finding->detail, '\n');
    if (advice)
        *advice++ = '\0';
    SET_TEXT(finding->fix,
             advice || rule != RULE_RANGE_OUT_OF_BOUNDS ? advice : cause_range_advice(call.name));
    return finding;
}

void finding_invalid(struct context *context, enum rule rule, struct call call, const struct buffer *buffer,
                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = begin_invalid(context, rule, call, format, arguments);
    va_end(arguments);
    if (!finding)
        return;
    if (buffer)
        finding_set_buffer(finding, buffer, (struct range){0});
    finding_end(finding);
}

void finding_no_buffer(struct context *context, struct call call, const struct stack *deletion,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = begin_invalid(context, RULE_NO_BUFFER, call, format, arguments);
    va_end(arguments);
    if (!finding)
        return;
    finding_set_deletion(finding, deletion);
    finding_end(finding);
}

void finding_unbound(struct context *context, struct call call, GLenum target)
{
    struct buffer **slot = bindings_slot(context, target);
    if (slot)
        finding_no_buffer(context, call, *bindings_deletion(context, slot), "no buffer is bound to %s",
                          bindings_target_name(target));
    else
        finding_no_buffer(context, call, NULL,
                          "0x%04X is not a buffer target\npass a target such as GL_ARRAY_BUFFER", target);
}
