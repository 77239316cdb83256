#include "reports/render/console.h"
#include "reports/render/outputs.h"
#include "reports/render/render.h"
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* The library's first record of a race often knows one byte, or no writer, and better ones follow within a
 * few frames. */
enum { SETTLE_MS = 200, MAX_LINES = 40, MAX_PRINTED_COMMANDS = 3 };

static bool fd_takes_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fd) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool console_open(struct console *console, const char *log)
{
    *console = (struct console){.log = log, .fd = STDERR_FILENO, .inherited = true};
    if (log && (console->fd = output_open_stream(log, &console->inherited)) < 0) {
        complain("cannot write %s: %s", log, strerror(errno));
        return false;
    }
    console->colour = fd_takes_colour(console->fd);
    return true;
}

void console_start(struct console *console)
{
    struct stat status;
    if (!console->inherited && fstat(console->fd, &status) == 0 && status.st_size &&
        ftruncate(console->fd, 0) != 0)
        complain("cannot empty %s: %s", console->log, strerror(errno));
}

/* The program shares stderr and may have made it non-blocking. */
static bool fd_write(int fd, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static struct text console_text(const struct console *console)
{
    struct text text = render_scratch();
    text.colour = console->colour;
    return text;
}

static void console_write(struct console *console, struct report *report, const struct text *text)
{
    if (fd_write(console->fd, text->bytes, text->length) || !console->log)
        return;
    report_fail(report, "cannot write %s: %s", console->log, strerror(errno));
    close(console->fd);
    console->log = NULL;
    console->fd = STDERR_FILENO;
    fd_write(console->fd, text->bytes, text->length);
}

static bool entry_is_due(const struct entry *entry, const struct report *report, int64_t now)
{
    if (entry->suppressed || (!entry->source && !entry->processes))
        return false;
    if (entry->printed)
        return !entry->printed_access && entry->stacks[STACK_ACCESS].count;
    return report->complete || now - entry->first_seen_ms >= SETTLE_MS;
}

bool console_has_news(const struct report *report)
{
    int64_t now = clock_ms();
    for (const struct entry *entry = report->entries; entry; entry = entry->hh.next)
        if (entry_is_due(entry, report, now))
            return true;
    return false;
}

/* Worth saying only when the process is not simply the program that the user named. */
static void text_commands(struct text *text, const char *indent, const struct entry *entry,
                          const struct report *report)
{
    if (entry->command_count == 1 && strcmp(entry->commands[0], report->command) == 0)
        return;
    for (size_t i = 0; i < entry->command_count && i < MAX_PRINTED_COMMANDS; i++)
        if (*entry->commands[i])
            text_format(text, "%sprocess: %.*s\n", indent, 400, entry->commands[i]);
    if (entry->command_count > MAX_PRINTED_COMMANDS)
        text_format(text, "%sin %llu processes in all\n", indent, (unsigned long long)entry->processes);
}

void console_update(struct console *console, struct report *report)
{
    int64_t now = clock_ms();
    for (struct entry *entry = report->entries; entry; entry = entry->hh.next) {
        if (!entry_is_due(entry, report, now))
            continue;
        struct text text = console_text(console);
        if (entry->printed) {
            text_format(&text, "glsan: more on the %s above: ", rules[entry->finding.rule].id);
            text_subject(&text, &entry->finding);
            text_format(&text, "\n");
            text_access(&text, &entry->finding, &entry->stacks[STACK_ACCESS]);
        } else {
            text_finding(&text, &entry->finding, entry->stacks, entry->count);
            text_commands(&text, "  ", entry, report);
            entry->printed_count = entry->count;
        }
        text_format(&text, "\n");
        entry->printed = true;
        entry->printed_access = entry->stacks[STACK_ACCESS].count;
        console_write(console, report, &text);
    }
}

static void text_final_counts(struct text *text, const struct report *report)
{
    size_t lines = 0;
    for (size_t i = 0; i < report->active_count; i++) {
        const struct entry *entry = report->listed[i];
        if (entry->count == entry->printed_count || lines++ >= MAX_LINES)
            continue;
        if (lines == 1)
            text_format(text, "glsan: final counts:\n");
        text_format(text, "  %s: ", rules[entry->finding.rule].id);
        text_subject(text, &entry->finding);
        text_format(text, ", at ");
        text_place(text, entry_location(entry));
        text_format(text, " (%llu times)\n", (unsigned long long)entry->count);
        text_commands(text, "    ", entry, report);
    }
    if (lines > MAX_LINES)
        text_format(text, "  and %u more; --json has them all\n", (unsigned)(lines - MAX_LINES));
}

static void text_unused_suppressions(struct text *text, const struct report *report)
{
    size_t lines = 0;
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const struct suppression *line = &report->suppressions.items[i];
        if (!line->used && lines++ < MAX_LINES)
            text_format(text, "glsan: unused suppression: %s:%u: %s:%.*s\n", report->options->suppressions,
                        line->line, line->rule, 400, line->pattern);
    }
    if (lines > MAX_LINES)
        text_format(text, "glsan: %u more unused suppressions; --json has them all\n",
                    (unsigned)(lines - MAX_LINES));
}

void console_summarize(struct console *console, struct report *report)
{
    struct text text = console_text(console);
    text_final_counts(&text, report);
    text_unused_suppressions(&text, report);
    text_summary(&text, &report->summary);
    const char *limits[MAX_REPORT_LIMITS];
    size_t printed = summary_limits(&report->summary, limits), count = report_limits(report, limits);
    for (size_t i = printed; i < count; i++)
        text_format(&text, "glsan: limit: %s\n", limits[i]);
    if (report->halted)
        text_format(&text, "glsan: stopped at the first error (--halt-on-error)\n");
    else if (report_lacks_gl(report))
        text_format(&text, "glsan: %s\n", no_gl_message);
    console_write(console, report, &text);
}

void console_print_failures(struct console *console, struct report *report)
{
    while (console->failures_printed < report->failure_count) {
        const char *failure = report->failures[console->failures_printed++];
        struct text text = console_text(console);
        text_format(&text, "glsan: %s\n", failure);
        if (console->log && !console->inherited)
            complain("%s", failure);
        console_write(console, report, &text);
    }
}
