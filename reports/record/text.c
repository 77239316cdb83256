#include "reports/record/text.h"
#include <string.h>

/* The C library's printf and multibyte functions may allocate and follow the program's locale, so the fault
 * handler cannot use them. */

struct text text_over(char *bytes, size_t size)
{
    if (size)
        bytes[0] = '\0';
    return (struct text){.bytes = bytes, .size = size};
}

static void text_append(struct text *text, const char *bytes, size_t count)
{
    if (text->length >= text->size)
        return;
    size_t room = text->size - text->length - 1;
    if (count > room)
        count = room;
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

static void text_number(struct text *text, unsigned long long value, unsigned base)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    text_append(text, digits + start, sizeof digits - start);
}

int32_t utf8_next(const char **cursor)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return UTF8_INVALID;
    int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    int32_t code = bytes[0] & (0x3f >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UTF8_INVALID;
    *cursor += more;
    return code;
}

/* False for what a terminal would act on, what reorders or breaks a line, and what XML forbids. */
static bool code_is_printable(int32_t code)
{
    return code >= 0x20 && !(code >= 0x7f && code <= 0x9f) && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069) && code != 0xfffe && code != 0xffff;
}

static void text_escaped(struct text *text, const char *string, size_t limit)
{
    const char *end = string + strnlen(string, limit);
    const char *pending = string;
    while (string < end) {
        const char *start = string;
        if (code_is_printable(utf8_next(&string)))
            continue;
        text_append(text, pending, (size_t)(start - pending));
        for (; start < string; start++) {
            text_append(text, "\\x0", (unsigned char)*start < 16 ? 3 : 2);
            text_number(text, (unsigned char)*start, 16);
        }
        pending = string;
    }
    text_append(text, pending, (size_t)(string - pending));
}

static bool prefix_skip(const char **cursor, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0)
        return false;
    *cursor += length;
    return true;
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    while (*format) {
        size_t plain = strcspn(format, "%");
        if (plain) {
            text_append(text, format, plain);
            format += plain;
        } else if (prefix_skip(&format, "%s")) {
            text_escaped(text, va_arg(arguments, const char *), text->size);
        } else if (prefix_skip(&format, "%.*s")) {
            size_t limit = (size_t)va_arg(arguments, int);
            text_escaped(text, va_arg(arguments, const char *), limit);
        } else if (prefix_skip(&format, "%u")) {
            text_number(text, va_arg(arguments, unsigned), 10);
        } else if (prefix_skip(&format, "%llu")) {
            text_number(text, va_arg(arguments, unsigned long long), 10);
        } else if (prefix_skip(&format, "%llx")) {
            text_number(text, va_arg(arguments, unsigned long long), 16);
        } else {
            text_append(text, format++, 1);
        }
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

bool text_fail(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
    return false;
}

void text_pad(struct text *text, size_t length)
{
    for (size_t i = text->length; i < length; i++)
        text_append(text, " ", 1);
}

static const char bold[] = "\033[1m", faint[] = "\033[2m", plain[] = "\033[0m";
static const char *const severity_styles[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};

static void text_style(struct text *text, const char *style)
{
    if (text->colour)
        text_append(text, style, strlen(style));
}

static void text_count(struct text *text, const char *before, unsigned long long count, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    text_format(text, "%s%llu %s%s", before, count, noun, count == 1 ? "" : plural);
}

static bool location_is_system(const struct location *location)
{
    static const char *const libraries[] = {"libc.so", "libc-2.", "libstdc++.so", "libc++.so", "libasan.so"};
    const char *file = location->file, *module = location->module;
    for (size_t i = 0; module && i < sizeof libraries / sizeof *libraries; i++)
        if (prefix_skip(&module, libraries[i]))
            return true;
    return file && (prefix_skip(&file, "/usr/include/") || prefix_skip(&file, "/usr/lib/"));
}

const struct location *locations_blame(const struct locations *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (!location_is_system(&stack->items[i]))
            return &stack->items[i];
    return stack->count ? stack->items : NULL;
}

void text_place(struct text *text, const struct location *location)
{
    if (!location)
        text_format(text, "an unknown place");
    else if (location->file && location->line)
        text_format(text, "%s:%u", location->file, location->line);
    else if (location->module && *location->module)
        text_format(text, "%s+0x%llx", location->module, (unsigned long long)location->offset);
    else
        text_format(text, "0x%llx", (unsigned long long)location->offset);
}

/* Frames below main are the same in every program. */
static void text_stack(struct text *text, const struct locations *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct location *location = &stack->items[i];
        text_format(text, "    #%u ", (unsigned)i);
        if (location->function)
            text_format(text, "%s  ", location->function);
        text_style(text, faint);
        text_place(text, location);
        text_format(text, "%s", location->inlined ? " (inlined)" : "");
        text_style(text, plain);
        text_format(text, "\n");
        if (location->function && strcmp(location->function, "main") == 0)
            break;
    }
}

void text_subject(struct text *text, const struct finding *finding)
{
    if (!finding->buffer_name && !finding->length) {
        text_format(text, "%s", *finding->call ? finding->call : rules[finding->rule].summary);
        return;
    }
    text_format(text, "buffer %u", finding->buffer_name);
    if (*finding->label)
        text_format(text, " \"%s\"", finding->label);
    if (finding->length)
        text_format(text, ", bytes %llu..%llu", (unsigned long long)finding->offset,
                    (unsigned long long)(finding->offset + finding->length - 1));
}

void text_why(struct text *text, const struct finding *finding, const struct locations stacks[STACK_COUNT])
{
    const char *why = causes[finding->cause].why;
    if (!*why && !*finding->detail)
        why = rules[finding->rule].summary;
    const char *separator = *why ? "; " : "";
    while (*why) {
        if (prefix_skip(&why, "{fence}"))
            text_place(text, locations_blame(&stacks[STACK_FENCE]));
        else if (prefix_skip(&why, "{wait}"))
            text_place(text, locations_blame(&stacks[STACK_WAIT]));
        else if (prefix_skip(&why, "{waited_fence}"))
            text_place(text, locations_blame(&stacks[STACK_WAITED_FENCE]));
        else
            text_append(text, why++, 1);
    }
    if (*finding->detail)
        text_format(text, "%s%s", separator, finding->detail);
}

const char *finding_fix(const struct finding *finding)
{
    bool by_cause = finding->cause != CAUSE_NONE && finding->rule != RULE_UNSYNCHRONIZED_INVALIDATE;
    return by_cause ? causes[finding->cause].fix : rules[finding->rule].fix;
}

void text_access(struct text *text, const struct finding *finding, const struct locations *stack)
{
    if (finding->access_kind == ACCESS_CALL) {
        if (!stack->count)
            return;
        text_format(text, "  %s called", *finding->call ? finding->call : "GL");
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

static void text_use(struct text *text, const struct finding *finding, const struct locations *stack)
{
    if (!stack->count)
        return;
    text_format(text, "  %s by %s of frame %u", finding->cause == CAUSE_NONE ? "used" : "still in use",
                *finding->call ? finding->call : "a command", finding->use_frame);
    if (*finding->role)
        text_format(text, ", as %s", finding->role);
    text_format(text, "\n");
    text_stack(text, stack);
}

static void text_heading(struct text *text, const char *heading)
{
    text_style(text, bold);
    text_format(text, "  %s: ", heading);
    text_style(text, plain);
}

static void text_field(struct text *text, const char *heading, const char *value)
{
    if (!*value)
        return;
    text_heading(text, heading);
    text_format(text, "%s\n", value);
}

static void text_site(struct text *text, const char *heading, const struct locations *stack)
{
    const struct location *location = locations_blame(stack);
    if (!location)
        return;
    text_heading(text, heading);
    if (location->function)
        text_format(text, "%s  ", location->function);
    text_place(text, location);
    text_format(text, "\n");
}

void text_finding(struct text *text, const struct finding *finding,
                  const struct locations stacks[STACK_COUNT], uint64_t count)
{
    const struct rule_info *rule = &rules[finding->rule];
    text_style(text, severity_styles[rule->severity]);
    text_format(text, "glsan: %s: %s: ", severity_names[rule->severity], rule->id);
    text_style(text, plain);
    text_style(text, bold);
    text_subject(text, finding);
    text_style(text, plain);
    if (count > 1)
        text_format(text, " (%llu times)", (unsigned long long)count);
    text_format(text, "\n");
    /* Where the command is itself the call at fault, the two stacks are one. */
    if (finding->access_kind != ACCESS_CALL || !stacks[STACK_GPU_USE].count)
        text_access(text, finding, &stacks[STACK_ACCESS]);
    text_use(text, finding, &stacks[STACK_GPU_USE]);
    text_field(text, "debug group", finding->debug_group);
    text_site(text, "mapped", &stacks[STACK_MAP]);
    if (!stacks[STACK_MAP].count)
        text_site(text, "created", &stacks[STACK_CREATION]);
    text_field(text, "damage", finding->damage);
    text_heading(text, "why");
    text_why(text, finding, stacks);
    text_format(text, "\n");
    text_field(text, "fix", finding_fix(finding));
}

void summary_add(struct summary *summary, const struct totals *slots, size_t slot_count,
                 const uint64_t unchecked[UNCHECKED_COUNT])
{
    struct totals *sum = &summary->totals;
    for (size_t i = 0; i < slot_count; i++) {
        const struct totals *slot = &slots[i];
        sum->contexts += slot->contexts;
        sum->mappings += slot->mappings;
        sum->persistent_mappings += slot->persistent_mappings;
        sum->gpu_commands += slot->gpu_commands;
        sum->fences += slot->fences;
        sum->waits += slot->waits;
        sum->frames += slot->frames;
        sum->traps += slot->traps;
    }
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        summary->unchecked[i] += unchecked[i];
}

void summary_add_tally(struct summary *summary, const struct tally *tally)
{
    summary->processes++;
    summary_add(summary, tally->totals, TALLY_SLOTS, tally->unchecked);
}

size_t summary_limits(const struct summary *summary, const char *limits[MAX_LIMITS])
{
    size_t count = 0;
    if (summary->totals.persistent_mappings)
        limits[count++] = "stores beyond the end of a persistently mapped buffer are not checked";
    if (summary->no_traps)
        limits[count++] =
            "with --no-traps, early reads, stores that change nothing and misuse of a mapping's "
            "pointer can go unseen, and writers are not named";
    return count;
}

void text_summary(struct text *text, const struct summary *summary)
{
    const uint64_t *findings = summary->findings;
    text_style(text, bold);
    text_format(text, "glsan: ");
    if (findings[SEVERITY_ERROR] || findings[SEVERITY_WARNING] || findings[SEVERITY_NOTE]) {
        text_count(text, "", findings[SEVERITY_ERROR], "error");
        text_count(text, ", ", findings[SEVERITY_WARNING], "warning");
        if (findings[SEVERITY_NOTE])
            text_count(text, ", ", findings[SEVERITY_NOTE], "note");
    } else {
        text_format(text, "no findings");
    }
    if (summary->suppressed)
        text_format(text, ", %llu suppressed", (unsigned long long)summary->suppressed);
    text_style(text, plain);
    text_count(text, "; checked ", summary->totals.gpu_commands, "GPU command");
    text_count(text, ", ", summary->totals.mappings, "mapping");
    text_count(text, " and ", summary->totals.fences, "fence");
    text_count(text, " in ", summary->totals.contexts, "context");
    text_count(text, " of ", summary->processes, "process");
    text_format(text, "\n");
    for (size_t i = 0; i < UNCHECKED_COUNT; i++) {
        if (!summary->unchecked[i])
            continue;
        text_format(text, "glsan: unchecked: %s", unchecked_reasons[i].reason);
        text_count(text, " (", summary->unchecked[i], "time");
        text_format(text, "): %s\n", unchecked_reasons[i].message);
    }
    const char *limits[MAX_LIMITS];
    size_t limit_count = summary_limits(summary, limits);
    for (size_t i = 0; i < limit_count; i++)
        text_format(text, "glsan: limit: %s\n", limits[i]);
}
