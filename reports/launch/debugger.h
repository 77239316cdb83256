/* --halt-on-error with gdb as the program. gdb would stop at each of glsan's page faults before glsan has
 * seen it, so it is told to stop only at one that ends the process. By then the finding is printed. */
#ifndef REPORTS_LAUNCH_DEBUGGER_H
#define REPORTS_LAUNCH_DEBUGGER_H

/* A copy of the array, with that added if it runs gdb. The caller frees the array. */
char **debugger_command(char **command);

#endif
