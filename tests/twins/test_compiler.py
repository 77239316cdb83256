"""Whatever becomes of glsan-compiler, the program runs on and the run says what it could not check."""
import json
import shutil
import tempfile
import unittest
from pathlib import Path

import judge
import support

CASE = "one_member_of_three"
# Installs a filter that refuses one harmless call, as a container does, and runs its arguments.
CONTAINER = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **arguments)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_acct, 0, 1),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}))
        return 77;
    return execv(arguments[1], arguments + 1);
}
"""


class Compiler(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.compiler = self.folder / "lib/glsan/glsan-compiler"
        self.compiler.parent.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        shutil.copy(support.PROGRAM, self.folder / "bin")
        shutil.copy(support.LIBRARY, self.compiler.parent)

    def replace_compiler(self, script):
        self.compiler.write_text(f"#!/bin/sh\n{script}\n")
        self.compiler.chmod(0o755)

    def run_copy(self, case, twin="ok"):
        report = self.folder / "report.json"
        result = support.run(self.folder / "bin/glsan", "--json", report, "--", judge.TWINS, case, twin)
        result.report = json.loads(report.read_text())
        return result

    def check_unharmed(self, reason):
        result = self.run_copy(CASE)
        self.assertEqual((result.returncode, result.unchecked), (0, ["unknown-shader"]), result.stderr)
        self.assertEqual(result.stdout, support.run(judge.TWINS, CASE, "ok").stdout)
        self.assertIn(reason, result.stderr)

    def test_absent(self):
        self.check_unharmed("could not be started")

    def test_crashes(self):
        self.replace_compiler("head -c 8 >/dev/null; kill -SEGV $$")
        self.check_unharmed("crashed")

    def test_ends_in_the_middle_of_its_reply(self):
        self.replace_compiler(r"head -c 8 >/dev/null; printf '\100\0\0\0half' >&0")
        self.check_unharmed("crashed")

    def test_gets_no_preload(self):
        self.replace_compiler(f"cat /proc/$$/environ /proc/$$/maps > '{self.folder}/seen'")
        self.run_copy(CASE)
        self.assertNotRegex((self.folder / "seen").read_text(), "PRELOAD|libglsan")

    def test_is_not_started_for_a_program_without_blocks(self):
        self.replace_compiler(f": > '{self.folder}/started'")
        result = self.run_copy("program_without_blocks")
        self.assertEqual((result.returncode, result.unchecked), (0, []), result.stderr)
        self.assertFalse((self.folder / "started").exists())

    def test_starts_at_the_link_and_is_not_waited_for_before_a_command(self):
        self.replace_compiler(f"cat > '{self.folder}/asked'")
        result = self.run_copy("program_that_never_runs")
        self.assertEqual((result.returncode, result.unchecked), (0, []), result.stderr)
        self.assertRegex((self.folder / "asked").read_bytes(), rb"#version 450\0+$")

    def test_ends_with_the_program(self):
        result = support.glsan(judge.TWINS, CASE, "ok")
        self.assertEqual((result.returncode, result.unchecked), (0, []), result.stderr)
        self.assertNotIn("still running", result.stderr)

    def test_works_under_an_inherited_filter(self):
        container = self.folder / "container"
        self.assertEqual(support.run("cc", "-xc", "-", "-o", container, stdin=CONTAINER).returncode, 0)
        result = judge.skip_if_asked(support.glsan(container, judge.TWINS, CASE, "bug"))
        self.assertEqual((result.rules, result.unchecked), (["write-in-flight"], []), result.stderr)
