/* The input is the records of a journal. */
#include "reports/collect/journal.h"
#include "tests/fuzz/formats.h"
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint32_t version = RECORD_VERSION;
    int fd = memfd_create("journal", 0);
    if (write(fd, &version, sizeof version) < 0 || pwrite(fd, data, size, sizeof(struct tally)) < 0)
        abort();
    const struct options options = {.gen_suppressions = "out", .fail_on_unchecked = true};
    struct report report = {.options = &options, .command = string_copy("game"), .complete = true};
    struct journal journal = {.name = "fuzz"};
    journal_read(&journal, fd, &report);
    journal_close(&journal, fd, &report);
    close(fd);
    formats_check(&report);
    report_free(&report);
    symbols_clear();
    strings_clear();
    return 0;
}
