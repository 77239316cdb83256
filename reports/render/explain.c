#include "reports/render/explain.h"
#include "reports/launch/support.h"

enum { WIDTH = 96 };

const struct rule_manual rule_manuals[RULE_COUNT] = {
#define RULE(symbol, id, severity, summary, fix, meaning, specification, wrong, right) \
    {meaning, specification, wrong, right},
#include "reports/record/rules.def"
#undef RULE
};

/* Frees `words`. */
static void paragraph_write(FILE *file, char *words)
{
    size_t column = 0;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        if (column && column + 1 + strlen(word) > WIDTH) {
            fputc('\n', file);
            column = 0;
        }
        column += (size_t)fprintf(file, "%s%s", column ? " " : "", word);
    }
    fputs("\n\n", file);
    free(words);
}

static void snippet_write(FILE *file, const char *heading, const char *code)
{
    fprintf(file, "%s:\n\n    ", heading);
    for (; *code; code++) {
        fputc(*code, file);
        if (*code == '\n')
            fputs("    ", file);
    }
    fputs("\n\n", file);
}

void explain_rule(FILE *file, enum rule rule)
{
    const struct rule_info *info = &rules[rule];
    const struct rule_manual *manual = &rule_manuals[rule];
    fprintf(file, "## %s\n\n", info->id);
    paragraph_write(file, string_format("Reported as %s %s when %s. %s",
                                        info->severity == SEVERITY_ERROR ? "an" : "a",
                                        severity_names[info->severity], info->summary, manual->meaning));
    paragraph_write(file, string_format("Fix: %s.", info->fix));
    snippet_write(file, "Wrong", manual->wrong);
    snippet_write(file, "Right", manual->right);
    if (strstr(manual->right, "wait_for("))
        paragraph_write(file,
                        string_copy("`wait_for` stands for the glClientWaitSync loop of write-in-flight."));
    fprintf(file, "Specification: %s.\n", manual->specification);
}

static void explain_all(FILE *file)
{
    fputs("# Rules\n\n", file);
    paragraph_write(
        file, string_copy("An error is proven, a warning is likely, and a note never fails a run. "
                          "`glsan --explain RULE` prints one section of this page, and `glsan --explain "
                          "all` the whole."));
    fputs("| Rule | Severity | When |\n|---|---|---|\n", file);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        fprintf(file, "| [%s](#%s) | %s | %s |\n", rules[rule].id, rules[rule].id,
                severity_names[rules[rule].severity], rules[rule].summary);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        fputc('\n', file);
        explain_rule(file, rule);
    }
    fputs("\n## Unchecked\n\n", file);
    paragraph_write(file, string_copy("What a run could not check is listed in its summary and under "
                                      "`coverage.unchecked`, and fails it only with `--fail-on-unchecked`. A "
                                      "[suppression](options.md#gaps) accepts one."));
    fputs("| Reason | Meaning | What to do |\n|---|---|---|\n", file);
    for (const struct unchecked_info *gap = unchecked_reasons; gap < unchecked_reasons + UNCHECKED_COUNT;
         gap++)
        fprintf(file, "| `%s` | %s | %s |\n", gap->reason, gap->message, gap->advice);
}

static void explain_gap(FILE *file, const struct unchecked_info *gap)
{
    fprintf(file, "## %s\n\n", gap->reason);
    paragraph_write(file,
                    string_format("Listed as unchecked when %s. That is no finding, and fails a run only "
                                  "with `--fail-on-unchecked`.",
                                  gap->message));
    paragraph_write(file, string_copy(gap->advice));
    fprintf(file,
            "To accept it for one label, GL call, function or file, add to the suppressions:\n\n"
            "    unchecked:%s:PATTERN\n",
            gap->reason);
}

bool explain(FILE *file, const char *name)
{
    if (strcmp(name, "all") == 0) {
        explain_all(file);
        return true;
    }
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (strcmp(name, rules[rule].id) == 0) {
            explain_rule(file, rule);
            return true;
        }
    }
    for (size_t i = 0; i < UNCHECKED_COUNT; i++) {
        if (strcmp(name, unchecked_reasons[i].reason) == 0) {
            explain_gap(file, &unchecked_reasons[i]);
            return true;
        }
    }
    return false;
}
