#include "reports/record/finding_text.h"
#include <string.h>

void text_buffer(struct text *text, uint32_t name, const char *label)
{
    text_format(text, "buffer %u", name);
    if (*label)
        text_format(text, " \"%s\"", label);
}

void text_subject(struct text *text, const struct finding *finding)
{
    if (!finding->buffer_name && !finding->length) {
        text_format(text, "%s", *finding->call ? finding->call : rules[finding->rule].summary);
        return;
    }
    text_buffer(text, finding->buffer_name, finding->label);
    if (finding->length)
        text_format(text, ", bytes %llu..%llu", (unsigned long long)finding->offset,
                    (unsigned long long)(finding->offset + finding->length - 1));
}

static void text_fence(struct text *text, struct fence_name name, const struct locations *stack)
{
    if (name.number)
        text_format(text, "fence %u of frame %u%s", name.number, name.frame, stack->count ? ", at " : "");
    if (stack->count || !name.number)
        text_place(text, locations_blame(stack));
}

void text_why(struct text *text, const struct located *located)
{
    const struct finding *finding = located->finding;
    if (located->why) {
        text_format(text, "%s", located->why);
        return;
    }
    const char *why = causes[finding->cause].why;
    if (!*why && !*finding->detail)
        why = rules[finding->rule].summary;
    const char *separator = *why ? "; " : "";
    while (*why) {
        if (prefix_skip(&why, "{fence}"))
            text_fence(text, finding->fence, &located->stacks[STACK_FENCE]);
        else if (prefix_skip(&why, "{wait}"))
            text_place(text, locations_blame(&located->stacks[STACK_WAIT]));
        else if (prefix_skip(&why, "{waited_fence}"))
            text_fence(text, finding->waited_fence, &located->stacks[STACK_WAITED_FENCE]);
        else
            text_append(text, why++, 1);
    }
    if (*finding->detail)
        text_format(text, "%s%s", separator, finding->detail);
}

const char *located_fix(const struct located *located)
{
    const struct finding *finding = located->finding;
    if (located->fix || *finding->fix)
        return located->fix ? located->fix : finding->fix;
    bool by_cause = *causes[finding->cause].fix && finding->rule != RULE_UNSYNCHRONIZED_INVALIDATE;
    return by_cause ? causes[finding->cause].fix : rules[finding->rule].fix;
}

void text_title(struct text *text, const struct finding *finding, uint64_t count)
{
    const struct rule_info *rule = &rules[finding->rule];
    text_style(text, (enum style)(STYLE_NOTE + rule->severity));
    text_format(text, "%s: %s: ", severity_names[rule->severity], rule->id);
    text_style(text, STYLE_PLAIN);
    text_style(text, STYLE_BOLD);
    text_subject(text, finding);
    text_style(text, STYLE_PLAIN);
    if (count > 1)
        text_format(text, " (%llu times)", (unsigned long long)count);
    text_format(text, "\n");
}

static bool command_is_at_fault(const struct located *located)
{
    return located->finding->access_kind == ACCESS_CALL &&
           locations_coincide(&located->stacks[STACK_ACCESS], &located->stacks[STACK_GPU_USE]);
}

void text_access(struct text *text, const struct located *located)
{
    const struct finding *finding = located->finding;
    const struct locations *stack = &located->stacks[STACK_ACCESS];
    if (finding->access_kind == ACCESS_CALL) {
        if (!stack->count || command_is_at_fault(located))
            return;
        bool named = *finding->call && !located->stacks[STACK_GPU_USE].count;
        text_format(text, "  %s called", named ? finding->call : "GL");
    } else if (!stack->count) {
        text_format(text, "  written by frame %u (found by comparing, so the store is not known)\n",
                    finding->frame);
        return;
    } else {
        text_format(text, "  %s", finding->access_kind == ACCESS_LOAD ? "read" : "written");
    }
    text_format(text, " in frame %u", finding->frame);
    if (*finding->thread)
        text_format(text, ", thread \"%s\"", finding->thread);
    else if (finding->thread_id)
        text_format(text, ", thread %u", finding->thread_id);
    if (finding->access_kind != ACCESS_CALL && !finding->access_exact)
        text_format(text, " (the first access seen on that page)");
    text_format(text, "\n");
    text_stack(text, stack);
}

static void text_use(struct text *text, const struct located *located)
{
    const struct finding *finding = located->finding;
    const struct locations *stack = &located->stacks[STACK_GPU_USE];
    if (!stack->count)
        return;
    bool races = finding->cause != CAUSE_NONE && !command_is_at_fault(located);
    text_format(text, "  %s by %s of frame %u", races ? "still in use" : "used",
                *finding->call ? finding->call : "a command", finding->use_frame);
    if (*finding->role)
        text_format(text, ", as %s", finding->role);
    text_format(text, "\n");
    text_stack(text, stack);
}

static void text_earlier(struct text *text, const char *words, const struct locations *stack)
{
    if (*words || stack->count)
        text_format(text, "  %s\n", *words ? words : "an earlier call");
    text_stack(text, stack);
}

static void text_heading(struct text *text, const char *heading)
{
    text_style(text, STYLE_BOLD);
    text_format(text, "  %s: ", heading);
    text_style(text, STYLE_PLAIN);
}

void text_field(struct text *text, const char *heading, const char *value)
{
    if (!*value)
        return;
    text_heading(text, heading);
    text_format(text, "%s\n", value);
}

static void text_site_field(struct text *text, const char *heading, const struct locations *stack)
{
    if (!stack->count)
        return;
    text_heading(text, heading);
    text_site(text, stack);
    text_format(text, "\n");
}

static void text_why_field(struct text *text, const char *heading, const struct located *located)
{
    text_heading(text, heading);
    text_why(text, located);
    text_format(text, "\n");
}

void text_brief(struct text *text, const struct located *located, const struct located *leader)
{
    static const char *const accesses[] = {"  called", "  written", "  read"};
    const struct locations *stacks = located->stacks;
    if (!command_is_at_fault(located))
        text_site_field(text, accesses[located->finding->access_kind], &stacks[STACK_ACCESS]);
    text_site_field(text, "  used", &stacks[STACK_GPU_USE]);
    if (!*located->finding->label)
        text_site_field(text, "  created", &stacks[STACK_CREATION]);
    if (!locations_coincide(&stacks[STACK_RELATED], &leader->stacks[STACK_RELATED]) &&
        !locations_coincide(&stacks[STACK_RELATED], &stacks[STACK_CREATION]))
        text_site_field(text, "  earlier", &stacks[STACK_RELATED]);
    if (located->finding->cause != CAUSE_NONE)
        return;
    /* What follows from a call that GL refused needs no fix of its own. */
    if (located->finding->rule != leader->finding->rule)
        text_why_field(text, "  why", located);
    if ((located->finding->rule == leader->finding->rule || leader->stacks[STACK_GPU_USE].count) &&
        strcmp(located_fix(located), located_fix(leader)) != 0)
        text_field(text, "  fix", located_fix(located));
}

void text_finding(struct text *text, const struct located *located, uint64_t count)
{
    const struct finding *finding = located->finding;
    const struct locations *stacks = located->stacks;
    text_style(text, (enum style)(STYLE_NOTE + rules[finding->rule].severity));
    text_format(text, "glsan: ");
    text_title(text, finding, count);
    text_access(text, located);
    text_use(text, located);
    text_earlier(text, finding->related, &stacks[STACK_RELATED]);
    text_earlier(text, stacks[STACK_DELETION].count ? "the buffer was deleted" : "", &stacks[STACK_DELETION]);
    text_field(text, "shader", finding->shader);
    text_field(text, "debug group", finding->debug_group);
    text_site_field(text, "mapped", &stacks[STACK_MAP]);
    if (!stacks[STACK_MAP].count)
        text_site_field(text, "created", &stacks[STACK_CREATION]);
    text_field(text, "damage", finding->damage);
    text_why_field(text, "why", located);
    text_field(text, "fix", located_fix(located));
    text_field(text, "mark", finding->mark);
}
