/* The input is a report for --from. */
#include "reports/collect/saved.h"
#include "tests/fuzz/formats.h"
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("report", 0);
    if (write(fd, data, size) < 0)
        abort();
    char *path = string_format("/proc/self/fd/%d", fd);
    struct strings files = {0};
    strings_add(&files, path);
    const struct options options = {.gen_suppressions = "out", .fail_on_unchecked = true};
    struct report report = {.options = &options, .complete = true};
    if (saved_load(&report, &files))
        formats_check(&report);
    report_free(&report);
    strings_free(&files);
    symbols_clear();
    strings_clear();
    free(path);
    close(fd);
    return 0;
}
