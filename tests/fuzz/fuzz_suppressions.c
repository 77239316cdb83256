/* The input is a suppression file. It is also a label and a function name, for which the generated line must
 * parse and match. */
#include "reports/collect/site.h"
#include "reports/collect/suppressions.h"
#include "reports/launch/support.h"

static bool file_matches(const char *bytes, size_t size, const struct located *located)
{
    char cause[256];
    struct text error = text_over(cause, sizeof cause);
    struct suppressions suppressions = {0};
    bool parsed = suppressions_parse(&suppressions, "file", bytes, size, &error);
    if (parsed == (error.length > 0))
        abort();
    bool matches = parsed && suppressions_match(&suppressions, located);
    suppressions_free(&suppressions);
    return matches;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct finding finding = {.access_kind = ACCESS_STORE, .call = "glDrawArrays"};
    memcpy(finding.label, data, size < sizeof finding.label ? size : sizeof finding.label - 1);
    const struct location frame = {.function = finding.label, .module = "game", .module_path = "/bin/game"};
    const struct locations stacks[STACK_COUNT] = {
        [STACK_GPU_USE] = {&frame, 1}, [STACK_CREATION] = {&frame, 1}};
    const struct located located = {.finding = &finding, .stacks = stacks};
    file_matches((const char *)data, size, &located);

    struct traits traits;
    traits_fill(&traits, &located);
    char *pattern = traits_pattern(&traits);
    char *line = string_format("*:%s", pattern);
    if (!file_matches(line, strlen(line), &located))
        abort();
    free(line);
    free(pattern);
    traits_free(&traits);
    strings_clear();
    return 0;
}
