/* The input is read as GLSAN_OPTIONS and as NUL-separated arguments. A refusal must give its cause. */
#include "reports/launch/support.h"
#include "reports/record/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char error[64];
    char *bytes = memcpy(memory_zeroed(size + 1), data, size);
    char **arguments = memory_zeroed((size + 1) * sizeof *arguments), **end = arguments;
    for (char *word = bytes; word < bytes + size; word += strlen(word) + 1)
        *end++ = word;
    struct options options = {.from = memory_zeroed((size + 1) * sizeof *options.from)};
    if (!options_parse_arguments(&options, arguments, error, sizeof error) && !*error)
        abort();
    if (!options_parse_variable(&options, bytes, error, sizeof error) && !*error)
        abort();
    if (options.fail_on > FAIL_ON_NEVER || options.checks.no_traps > 1)
        abort();
    free(options.from);
    free(arguments);
    free(bytes);
    return 0;
}
