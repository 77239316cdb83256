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

static bool entry_is_due(const struct entry *entry, int64_t settled_ms)
{
    if (entry->suppressed || !entry->sightings || (entry->host && entry->host != entry))
        return false;
    if (entry->printed.finding)
        return !entry->printed.access && entry->shown.stacks[STACK_ACCESS].count;
    return entry->first_seen_ms <= settled_ms;
}

bool console_has_news(const struct report *report)
{
    int64_t settled_ms = clock_ms() - SETTLE_MS;
    for (const struct entry *entry = report->entries; entry; entry = entry->hh.next)
        if (entry_is_due(entry, settled_ms))
            return true;
    return false;
}

/* Worth saying only when the process is not simply the program that the user named. */
static void text_commands(struct text *text, const char *indent, const struct entry *entry,
                          const struct report *report)
{
    if (entry->commands.count == 1 && strcmp(entry->commands.items[0], report->command) == 0)
        return;
    for (size_t i = 0; i < entry->commands.count && i < MAX_PRINTED_COMMANDS; i++)
        if (*entry->commands.items[i])
            text_format(text, "%sprocess: %.*s\n", indent, 400, entry->commands.items[i]);
    if (entry->commands.count > MAX_PRINTED_COMMANDS)
        text_format(text, "%sin %llu processes in all\n", indent, (unsigned long long)entry->processes);
}

static void entry_note_printed(struct entry *entry)
{
    entry->printed = (struct printed){.finding = true,
                                      .access = entry->shown.stacks[STACK_ACCESS].count,
                                      .count = entry->count,
                                      .marks = entry->marks.count};
}

static void console_print_access(struct console *console, struct report *report, struct entry *entry)
{
    struct located located = occurrence_located(&entry->shown);
    struct text text = console_text(console);
    text_format(&text, "glsan: more on the %s above: ", rules[located.finding->rule].id);
    text_subject(&text, located.finding);
    text_format(&text, "\n");
    text_access(&text, &located);
    text_format(&text, "\n");
    entry->printed.access = true;
    console_write(console, report, &text);
}

static void console_print_follower(struct console *console, struct report *report, struct entry *entry)
{
    struct located located = occurrence_located(&entry->shown);
    struct text text = console_text(console);
    text_format(&text, "  same cause: ");
    text_title(&text, located.finding, entry->count);
    struct located leader = occurrence_located(&entry->leader->shown);
    text_brief(&text, &located, &leader);
    if (!strings_equal(&entry->marks, &entry->leader->marks))
        entry_text_marks(&text, "    ", entry);
    if (!strings_equal(&entry->commands, &entry->leader->commands))
        text_commands(&text, "    ", entry, report);
    entry_note_printed(entry);
    console_write(console, report, &text);
}

/* The cause is told once, and all that is known of its group stands under it. */
static void console_print_group(struct console *console, struct report *report, struct entry *leader)
{
    struct text text = console_text(console);
    if (leader->printed.finding) {
        text_format(&text, "glsan: more on the %s above: ", rules[leader->shown.finding.rule].id);
        text_subject(&text, &leader->shown.finding);
        text_format(&text, "\n");
    } else {
        entry_text(&text, leader);
        text_commands(&text, "  ", leader, report);
        entry_note_printed(leader);
    }
    console_write(console, report, &text);
    for (struct entry *entry = leader->follower; entry; entry = entry->follower)
        if (!entry->printed.finding)
            console_print_follower(console, report, entry);
    text = console_text(console);
    text_format(&text, "\n");
    console_write(console, report, &text);
}

void console_update(struct console *console, struct report *report, bool at_once)
{
    int64_t settled_ms = at_once ? INT64_MAX : clock_ms() - SETTLE_MS;
    for (struct entry *entry = report->entries; entry; entry = entry->hh.next) {
        if (!entry_is_due(entry, settled_ms))
            continue;
        if (entry->printed.finding)
            console_print_access(console, report, entry);
        else
            console_print_group(console, report, entry->leader);
    }
}

static void text_final_counts(struct text *text, const struct report *report)
{
    size_t lines = 0;
    for (size_t i = 0; i < report->active_count; i++) {
        const struct entry *entry = report->listed[i];
        if ((entry->count == entry->printed.count && entry->marks.count == entry->printed.marks) ||
            lines++ >= MAX_LINES)
            continue;
        if (lines == 1)
            text_format(text, "glsan: final counts:\n");
        text_format(text, "  %s: ", rules[entry->shown.finding.rule].id);
        text_subject(text, &entry->shown.finding);
        text_format(text, ", at ");
        text_place(text, entry_location(entry));
        text_format(text, " (%llu times)\n", (unsigned long long)entry->count);
        entry_text_marks(text, "    ", entry);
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
            text_format(text, "glsan: unused suppression: %s:%u: %s:%.*s\n", line->file, line->line,
                        line->rule, 400, line->pattern);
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
    report_text_summary(&text, report);
    if (report->halted)
        text_format(&text, "glsan: stopped at the first finding that fails the run (--halt-on-error)\n");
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
