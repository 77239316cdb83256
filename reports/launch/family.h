/* The program and its descendants: starting them, passing signals on, and deciding when the run is over. */
#ifndef REPORTS_LAUNCH_FAMILY_H
#define REPORTS_LAUNCH_FAMILY_H

#include "reports/launch/preload.h"
#include "reports/launch/run_folder.h"
#include <signal.h>

struct pids {
    pid_t *items;
    size_t count;
};

struct family {
    pid_t first;      /* 0 once it has ended */
    int status;       /* of the first process, as a shell would give it */
    int interruption; /* the last signal that asked the run to end, or 0 */
    bool interruption_spread;
    bool abandoned;         /* descendants were left running */
    int64_t quiet_since_ms; /* when the first process or a GL process was last seen alive */
    struct pids strangers;  /* children that the launcher inherited */
    sigset_t awaited, original_mask;
    struct sigaction original_child_action;
};

/* Holds back signals from here on, so that the launcher can always clean up. */
void family_init(struct family *family);

/* Returns 0, or complains and returns the exit status for a program that cannot be started. */
int family_start(struct family *family, char **command, const struct preload *preload,
                 const struct run_folder *folder);

/* Waits for a signal or an exit, for at most `timeout_ms`; returns whether the run goes on. `expect_gl` says
 * that the run would fail for want of a context if it ended now. */
bool family_wait(struct family *family, int timeout_ms, const struct run_folder *folder, bool expect_gl);

/* Lets signals end the launcher again. */
void family_release(struct family *family);

#endif
