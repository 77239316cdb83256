#include "tests/tracker/model.h"

struct model model;

void clock_merge(struct clock *into, struct clock other)
{
    for (size_t i = 0; i < CONTEXTS; i++)
        into->commands[i] = greater(into->commands[i], other.commands[i]);
}

static bool is_in_flight(size_t byte)
{
    for (size_t i = 0; i < CONTEXTS; i++)
        if (model.last_use[byte].commands[i] > model.proven.commands[i])
            return true;
    return false;
}

void model_use(size_t offset, size_t size)
{
    uint32_t number = ++model.issued[model.current].commands[model.current];
    for (size_t byte = offset; byte < offset + size; byte++)
        model.last_use[byte].commands[model.current] = number;
}

void model_clear(struct range range)
{
    memset(model.last_use + range.begin, 0, range_size(range) * sizeof *model.last_use);
}

struct range model_first_free(struct range range)
{
    while (range.begin < range.end && is_in_flight(range.begin))
        range.begin++;
    uint64_t end = range.begin;
    while (end < range.end && !is_in_flight(end))
        end++;
    return (struct range){range.begin, end};
}

bool model_is_free(struct range range)
{
    return range_size(model_first_free(range)) == range_size(range);
}

void model_race(struct range range)
{
    model.race = range;
    for (size_t byte = range.begin; byte < range.end; byte++)
        model.raced[byte] = is_in_flight(byte);
}

static bool names_raced_byte(const struct finding *finding)
{
    for (uint64_t byte = finding->offset; byte < finding->offset + finding->length; byte++)
        if (model.raced[byte])
            return true;
    return false;
}

/* A miss is allowed only where coverage owns up to a gap. */
bool model_judge(unsigned seed)
{
    bool found = false;
    for (const struct finding *finding = fake.findings; finding < fake.findings + fake.finding_count;
         finding++) {
        struct range range = {finding->offset, finding->offset + finding->length};
        if (finding->rule == RULE_UNSYNCHRONIZED_CONTEXTS || finding->rule == RULE_UNDEFINED_CONTENTS)
            continue; /* hazards.c judges these */
        found = true;
        REQUIRE((finding->rule == RULE_WRITE_IN_FLIGHT || finding->rule == RULE_UNFENCED_REUSE) &&
                    range_contains(model.race, range) && names_raced_byte(finding),
                "seed %u: false %s at %d..%d; the racing write is %d..%d", seed, rules[finding->rule].id,
                (int)range.begin, (int)range.end, (int)model.race.begin, (int)model.race.end);
    }
    bool races = !range_empty(model.race);
    REQUIRE(races || !fake.faults || host_can_step(), "seed %u: a correct program met a protected page",
            seed);
    REQUIRE(!races || found || fake_unchecked_total() > fake.unchecked[UNCHECKED_READBACK],
            "seed %u: missed the write of %d..%d", seed, (int)model.race.begin, (int)model.race.end);
    return found;
}
