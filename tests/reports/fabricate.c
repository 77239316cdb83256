/* Plays the library's part without GL: writes a journal as a script dictates, so that tests can give the
 * glsan program any record, true or corrupt. The script is a JSON file: a list of [action, argument] steps.
 */
#include "reports/record/record.h"
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int journal;
static struct tally *tally;
static struct control *control;

static void require(int condition, const char *what)
{
    if (condition)
        return;
    perror(what);
    exit(99);
}

static void *file_map(int fd, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(bytes != MAP_FAILED, "mmap");
    return bytes;
}

static uint64_t number_at(json_t *array, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(array, index));
}

static uint64_t number_of(json_t *object, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(object, name));
}

/* Bytes come as hex digits, so that they can be invalid UTF-8. */
static size_t bytes_read(void *bytes, size_t size, json_t *string)
{
    const char *hex = json_is_string(string) ? json_string_value(string) : "";
    size_t count = 0;
    for (; count < size && *hex; hex += 2)
        ((unsigned char *)bytes)[count++] = (unsigned char)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return count;
}

#define READ_NUMBER(record, field) ((record).field = number_of(argument, #field))
#define READ_BYTES(record, field) \
    bytes_read((record).field, sizeof(record).field, json_object_get(argument, #field))

static void record_write(uint32_t type, const void *bytes, size_t size)
{
    static char whole[1 << 16];
    struct record_header header = {type, (uint32_t)size};
    memcpy(mempcpy(whole, &header, sizeof header), bytes, size);
    require(write(journal, whole, sizeof header + size) == (ssize_t)(sizeof header + size), "write");
}

static void journal_open(json_t *argument)
{
    char name[64], command[MAX_COMMAND_LINE];
    const char *path = getenv(RUN_PATH_VARIABLE);
    int folder = open(path ? path : "", O_RDONLY | O_DIRECTORY);
    require(folder >= 0, RUN_PATH_VARIABLE);
    control = file_map(openat(folder, CONTROL_FILE, O_RDWR), sizeof *control);
    snprintf(name, sizeof name, "%d-0" JOURNAL_SUFFIX, getpid());
    journal = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_APPEND, 0600);
    require(journal >= 0 && ftruncate(journal, sizeof *tally) == 0, name);
    tally = file_map(journal, sizeof *tally);
    tally->pid = (uint32_t)getpid();
    tally->totals[0].contexts = 1;
    tally->version = RECORD_VERSION;
    record_write(RECORD_PROCESS, command, bytes_read(command, sizeof command, argument));
}

static void module_write(json_t *argument)
{
    struct module_record module = {0};
    READ_NUMBER(module, id);
    READ_BYTES(module, path);
    module.build_id_size = READ_BYTES(module, build_id);
    record_write(RECORD_MODULE, &module, sizeof module);
}

static struct frame frame_read(json_t *pair)
{
    return (struct frame){.module = number_at(pair, 0), .address = number_at(pair, 1)};
}

static struct fence_name fence_read(json_t *pair)
{
    return (struct fence_name){number_at(pair, 0), number_at(pair, 1)};
}

static void gap_write(json_t *argument)
{
    struct gap_record gap = {.site = frame_read(json_object_get(argument, "site")),
                             .creation = frame_read(json_object_get(argument, "creation"))};
    READ_NUMBER(gap, reason);
    READ_NUMBER(gap, buffer_name);
    READ_BYTES(gap, label);
    READ_BYTES(gap, call);
    record_write(RECORD_GAP, &gap, sizeof gap);
}

static void finding_write(json_t *argument)
{
    struct finding finding = {0};
    READ_NUMBER(finding, id);
    READ_NUMBER(finding, rule);
    READ_NUMBER(finding, cause);
    READ_NUMBER(finding, access_kind);
    READ_NUMBER(finding, access_exact);
    READ_NUMBER(finding, buffer_name);
    READ_NUMBER(finding, buffer_size);
    READ_NUMBER(finding, offset);
    READ_NUMBER(finding, length);
    READ_NUMBER(finding, frame);
    READ_NUMBER(finding, use_frame);
    READ_BYTES(finding, thread);
    READ_BYTES(finding, label);
    READ_BYTES(finding, call);
    READ_BYTES(finding, role);
    READ_BYTES(finding, detail);
    READ_BYTES(finding, damage);
    READ_BYTES(finding, debug_group);
    READ_BYTES(finding, related);
    READ_BYTES(finding, shader);
    READ_BYTES(finding, fix);
    READ_BYTES(finding, mark);
    finding.fence = fence_read(json_object_get(argument, "fence_name"));
    finding.waited_fence = fence_read(json_object_get(argument, "waited_fence_name"));
    size_t i;
    json_t *item;
    for (size_t kind = 0; kind < STACK_COUNT; kind++) {
        json_t *frames = json_array_get(json_object_get(argument, "stacks"), kind);
        json_array_foreach (frames, i, item)
            finding.stacks[kind].frames[finding.stacks[kind].depth++] = frame_read(item);
    }
    json_t *events = json_object_get(argument, "events");
    json_array_foreach (events, i, item)
        finding.events[finding.event_count++] = (struct event){.kind = number_at(item, 0),
                                                               .frame = number_at(item, 1),
                                                               .step = number_at(item, 2),
                                                               .other_step = number_at(item, 3),
                                                               .offset = number_at(item, 4),
                                                               .length = number_at(item, 5)};
    if (finding.id < COUNTED_FINDINGS)
        tally->counts[finding.id] = number_of(argument, "count");
    record_write(RECORD_FINDING, &finding, sizeof finding);
}

static void stream_write(json_t *argument)
{
    struct stream_record stream = {.creation = frame_read(json_object_get(argument, "creation"))};
    READ_NUMBER(stream, id);
    READ_NUMBER(stream, size);
    READ_NUMBER(stream, frames);
    READ_NUMBER(stream, bytes);
    READ_NUMBER(stream, peak_flight);
    READ_NUMBER(stream, blocked_ns);
    READ_NUMBER(stream, lifetime_ns);
    READ_NUMBER(stream, orphanings);
    READ_NUMBER(stream, name);
    READ_NUMBER(stream, persistent);
    READ_BYTES(stream, label);
    record_write(RECORD_STREAM, &stream, sizeof stream);
}

static void totals_set(json_t *argument)
{
    struct totals *totals = &tally->totals[TALLY_SLOTS - 1];
    READ_NUMBER(*totals, mappings);
    READ_NUMBER(*totals, persistent_mappings);
    READ_NUMBER(*totals, gpu_commands);
    READ_NUMBER(*totals, fences);
    READ_NUMBER(*totals, waits);
    READ_NUMBER(*totals, frames);
    READ_NUMBER(*totals, traps);
    READ_NUMBER(*totals, mapped_commands);
    READ_NUMBER(*totals, buffer_draws);
    READ_NUMBER(*totals, indexed_commands);
    READ_NUMBER(*totals, watched_commands);
    READ_NUMBER(*totals, storing_commands);
    READ_NUMBER(*totals, shared_uses);
    READ_NUMBER(*tally, live_mappings);
}

static void unchecked_count(json_t *argument)
{
    tally->unchecked[json_integer_value(argument)]++;
}

static void control_set(json_t *argument)
{
    READ_NUMBER(*control, lost);
    READ_NUMBER(*control, halted);
}

static void checks_print(json_t *argument)
{
    (void)argument;
    const struct checks *checks = &control->checks;
    printf("halt-on-error=%u slow-gpu=%u serialize=%u check-reads=%u no-traps=%u\n", checks->halt_on_error,
           checks->slow_gpu, checks->serialize, checks->check_reads, checks->no_traps);
}

static void verdict_print(json_t *argument)
{
    const volatile uint8_t *verdict = &tally->verdicts[json_integer_value(argument)];
    require(control->has_suppressions, "has_suppressions");
    while (*verdict == VERDICT_PENDING)
        usleep(1000);
    puts(*verdict == VERDICT_SUPPRESSED ? "suppressed" : "active");
}

static void raw_write(json_t *argument)
{
    char bytes[4096];
    require(write(journal, bytes, bytes_read(bytes, sizeof bytes, argument)) >= 0, "write");
}

static void version_set(json_t *argument)
{
    tally->version = json_integer_value(argument);
}

/* Prints the argument, then waits for a line on stdin. */
static void line_await(json_t *argument)
{
    puts(json_string_value(argument));
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        continue;
}

static void milliseconds_sleep(json_t *argument)
{
    usleep(json_integer_value(argument) * 1000);
}

static void signal_raise(json_t *argument)
{
    raise((int)json_integer_value(argument));
}

/* The child keeps the journal mapped, as a GL program's forked helper does. */
static void daemon_fork(json_t *argument)
{
    (void)argument;
    pid_t child = fork();
    if (child) {
        printf("%d\n", child);
        return;
    }
    closefrom(0);
    sleep(100);
    _exit(0);
}

static const struct {
    const char *name;
    void (*act)(json_t *argument);
} actions[] = {
    {"open", journal_open},        {"module", module_write},
    {"finding", finding_write},    {"stream", stream_write},
    {"totals", totals_set},        {"unchecked", unchecked_count},
    {"control", control_set},      {"checks", checks_print},
    {"verdict", verdict_print},    {"raw", raw_write},
    {"version", version_set},      {"await", line_await},
    {"sleep", milliseconds_sleep}, {"raise", signal_raise},
    {"daemon", daemon_fork},       {"gap", gap_write},
};

int main(int count, char **arguments)
{
    json_t *script = count == 2 ? json_load_file(arguments[1], 0, NULL) : NULL, *step;
    require(script != NULL, "usage: fabricate SCRIPT.json");
    setvbuf(stdout, NULL, _IOLBF, 0);
    size_t index;
    json_array_foreach (script, index, step) {
        const char *name = json_string_value(json_array_get(step, 0));
        size_t i = 0;
        while (strcmp(actions[i].name, name) != 0)
            require(++i < sizeof actions / sizeof *actions, name);
        actions[i].act(json_array_get(step, 1));
    }
    if (tally)
        tally->finished = 1;
    return 0;
}
