/* What makes two findings the same: within a run, and between builds.
 *
 * Engines make all buffers in one function and draw through another, so the callers count. But a record may
 * know only the innermost frames of a stack, or no writer. So an identity is a base, which must be equal, and
 * chains, of which one need only be the beginning of the other. */
#ifndef REPORTS_COLLECT_IDENTITY_H
#define REPORTS_COLLECT_IDENTITY_H

#include "reports/record/finding_text.h"

enum chain_kind { CHAIN_CALL, CHAIN_CREATION, CHAIN_SHADER, CHAIN_RELATED, CHAIN_WRITER, CHAIN_COUNT };

enum { MAX_CHAIN = 64 };

struct chain {
    uint64_t *hashes; /* each of the links up to that one */
    size_t count;
};

struct identity {
    char *key;       /* everything; sorts by line */
    char *kind;      /* the rule, the call, and the functions of the call and the creation */
    char *lines;     /* where in those functions; sorts by line */
    uint64_t base;   /* the rule, the call and its place, the label without its numbers, and the cause */
    uint64_t group;  /* equal for findings that one change would mend */
    uint64_t source; /* likewise, where that change is not at their commands; or 0 */
    struct chain chains[CHAIN_COUNT];
};

/* Findings with different `variant`s stay apart whatever else they share. */
struct identity identity_make(const struct located *located, unsigned variant);
void identity_free(struct identity *identity);

/* How much the chains know. */
size_t identity_depth(const struct identity *identity);
/* If nothing in `chains` contradicts `known`, points `known` at the longer of each and returns true. */
bool chains_join(struct chain known[CHAIN_COUNT], const struct chain chains[CHAIN_COUNT]);

/* The stack of the call that a finding is about: the command of a race, or else the call or store at fault.
 */
const struct locations *identity_call(const struct located *located);
/* Whether the buffer tells findings apart. To an invalid call it is only an argument. */
bool identity_has_buffer(const struct located *located);
/* The user's frames from the blamed one out to main, without recursion; returns how many. */
size_t identity_frames(const struct locations *stack, const struct location *frames[MAX_CHAIN]);
/* The function without its parameters, for the caller to free; NULL if it is not known. */
char *identity_function(const struct location *location);
/* Its source file or else its module, without folders. */
const char *identity_file(const struct location *location);
/* The length of the counter or address at the start of `text`. */
size_t identity_number(const char *text);

#endif
