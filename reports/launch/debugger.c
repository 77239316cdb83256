#include "reports/launch/debugger.h"
#include "reports/launch/support.h"

/* A halt, like a crash, puts the default action back and lets the instruction fault again. This is one
 * command, so that a gdb without Python changes nothing. */
static char script[] =
    "python exec('''"
    "class GlsanStops(gdb.Function):\\n"
    "    def invoke(self):\\n"
    "        SIGSEGV, SEGV_ACCERR = 11, 2\\n"
    "        with open('/proc/%d/status' % gdb.selected_inferior().pid, 'rb') as status:\\n"
    "            caught = int(status.read().split(b'SigCgt:')[1].split()[0], 16) >> SIGSEGV - 1 & 1\\n"
    "        return not caught or int(gdb.parse_and_eval('$_siginfo.si_code')) != SEGV_ACCERR\\n"
    "GlsanStops('_glsan_stops')\\n"
    "gdb.execute('handle SIGSEGV nostop noprint pass', to_string=True)\\n"
    "gdb.execute('catch signal SIGSEGV', to_string=True)\\n"
    "gdb.execute('condition $bpnum $_glsan_stops()', to_string=True)"
    "''')";

char **debugger_command(char **command)
{
    size_t count = 1;
    while (command[count])
        count++;
    char **copy = memory_zeroed((count + 3) * sizeof *copy), **end = copy;
    *end++ = command[0];
    if (strcmp(basename(command[0]), "gdb") == 0) {
        *end++ = "-iex";
        *end++ = script;
    }
    memcpy(end, command + 1, count * sizeof *copy);
    return copy;
}
