/* The input is a suppression file. It is also a label and a function name, for which the generated line must
 * parse and match. */
#include "reports/collect/identity.h"
#include "reports/collect/suppressions.h"
#include "reports/launch/support.h"

static bool file_matches(const char *bytes, size_t size, const struct finding *finding,
                         const struct locations *stacks)
{
    char cause[256];
    struct text error = text_over(cause, sizeof cause);
    struct suppressions suppressions = {0};
    bool parsed = suppressions_parse(&suppressions, "file", bytes, size, &error);
    if (parsed == (error.length > 0))
        abort();
    bool matches = parsed && suppressions_match(&suppressions, finding, stacks);
    suppressions_free(&suppressions);
    return matches;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct finding finding = {.access_kind = ACCESS_STORE, .call = "glDrawArrays"};
    memcpy(finding.label, data, size < sizeof finding.label ? size : sizeof finding.label - 1);
    const struct location frame = {.function = finding.label, .module = "game", .module_path = "/bin/game"};
    const struct locations stacks[STACK_COUNT] = {[STACK_GPU_USE] = {&frame, 1}};
    file_matches((const char *)data, size, &finding, stacks);

    char *pattern = identity_site_pattern(&finding, stacks);
    char *line = string_format("*:" SITE_PREFIX "%s", pattern);
    if (!file_matches(line, strlen(line), &finding, stacks))
        abort();
    free(line);
    free(pattern);
    return 0;
}
