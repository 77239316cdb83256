"""How the glsan program starts, follows and ends a command."""
import json
import os
import platform
import pty
import shutil
import signal
import stat
import subprocess
import sys
import unittest
from pathlib import Path

from journals import ReportTest
from support import LIBRARY, PROGRAM, glsan, run

QUIET = [PROGRAM, "--allow-no-gl"]


class Options(ReportTest):
    def test_usage_errors_name_the_cause(self):
        for arguments, cause in [([], "no program"), (["--json", "a", "--"], "no program"),
                                 (["--jsn", "true"], '"--jsn"'), (["-x", "true"], '"-x"'),
                                 (["--json"], "needs a FILE"), (["--json", "--", "true"], "needs a FILE"),
                                 (["--json", "-", "true"], "/dev/stdout"), (["--fail-on", "all", "true"], '"all"'),
                                 (["--no-traps=2", "true"], "1 or 0"), (["--explain", "nope"], '"nope"'),
                                 (["--json", "a", "--html", "./a", "true"], "two options"),
                                 (["--from", "a", "--", "true"], "runs no program"), (["--from", "a"], "cannot read a"),
                                 (["--json", "a", "--log", "a", "true"], "two options")]:
            with self.subTest(arguments):
                result = run(PROGRAM, *arguments, cwd=self.folder)
                self.assertEqual((result.returncode, result.stdout), (64, ""))
                self.assertIn(cause, result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_bad_variable_is_a_usage_error(self):
        for value, cause in [("slow_gpu=1", '"slow_gpu"'), ("log", "needs a FILE"), ('log="a', "quote"),
                             ("help=1", "command line"), ("serialize:" * 7000, "longer than")]:
            with self.subTest(value[:20]):
                result = run(*QUIET, "true", env={"GLSAN_OPTIONS": value})
                self.assertEqual(result.returncode, 64)
                self.assertRegex(result.stderr, f"GLSAN_OPTIONS: .*{cause}")

    def test_command_line_wins_over_the_variable(self):
        variable = ' slow-gpu = 1 ::serialize:no-traps=yes:fail-on=never:log="a:b c"\r\n'
        result = self.check(self.journal().race().step("checks"), "--serialize=0", "--check-reads", "--fail-on=error",
                            env={"GLSAN_OPTIONS": variable}, cwd=self.folder)
        self.assertEqual(result.stdout, "halt-on-error=0 slow-gpu=1 serialize=0 check-reads=1 no-traps=1\n")
        self.assertEqual((result.returncode, result.stderr), (66, ""))
        self.assertIn("write-in-flight", (self.folder / "a:b c").read_text())

    def test_thorough_implies_others(self):
        self.assertIn("slow-gpu=1 serialize=0 check-reads=1", self.check(self.journal().step("checks"), "--thorough").stdout)

    def test_options_end_at_the_program(self):
        self.assertEqual(run(*QUIET, "printf", "%s,", "--json", "--", "").stdout, "--json,--,,")

    def test_version(self):
        self.assertRegex(run(PROGRAM, "--version").stdout, r"^glsan \d+\.\d+\.\d+\n$")


class ExitStatus(ReportTest):
    def test_findings_against_fail_on(self):
        for rule, statuses in [("write-in-flight", [66, 66, 0]), ("unfenced-reuse", [0, 66, 0]),
                               ("fence-leak", [0, 0, 0])]:
            journal = self.journal().race(rule)
            self.assertEqual([self.check(journal, "--fail-on", level).returncode
                              for level in ("error", "warning", "never")], statuses, rule)

    def test_program_status_wins_over_findings(self):
        self.assertEqual(glsan("sh", "-c", f"{self.journal().race().shell()}; exit 3").returncode, 3)

    def test_findings_before_a_kill_are_reported(self):
        result = self.check(self.journal().race().step("totals", {"live_mappings": 1}).step("raise", signal.SIGKILL))
        self.assertEqual((result.returncode, result.rules, result.unchecked), (137, ["write-in-flight"], ["unfinished"]))

    def test_halt_wins_over_the_signal(self):
        journal = self.journal().race().step("control", {"halted": 1}).step("raise", signal.SIGKILL)
        self.assertEqual(self.check(journal, "--halt-on-error", "--fail-on=never").returncode, 66)

    def test_no_gl(self):
        result = glsan("true")
        self.assertEqual((result.returncode, result.coverage["processes"]), (67, 0))
        self.assertIn("--allow-no-gl", result.stderr)
        self.assertEqual(run(*QUIET, "true").returncode, 0)

    def test_unchecked_fails_only_on_request_and_limits_never(self):
        gap = self.journal().unchecked("bindless")
        limit = self.journal().step("totals", {"persistent_mappings": 1, "mapped_commands": 1})
        self.assertEqual(self.check(gap).returncode, 0)
        self.assertEqual(self.check(gap, "--fail-on-unchecked", "--fail-on=never").returncode, 66)
        result = self.check(limit, "--fail-on-unchecked", "--no-traps")
        self.assertEqual((result.returncode, len(result.coverage["limits"])), (0, 2))
        for sentence in result.coverage["limits"]:
            self.assertIn(sentence, result.stderr)

    def test_program_that_cannot_start_leaves_files_alone(self):
        precious = self.folder / "game"
        precious.write_text("keep")
        for program, status in [("no-such-program", 127), (self.sample.source, 126), (self.folder, 126)]:
            for option in "--json", "--log":
                result = run(PROGRAM, option, precious, program)
                self.assertEqual((result.returncode, precious.read_text()), (status, "keep"))
                self.assertIn(f"cannot run {program}", result.stderr)

    def test_lost_findings_are_never_a_pass(self):
        for name, journal in {"lost": self.journal().step("control", {"lost": 1}),
                              "out of memory": self.journal().unchecked("out-of-memory"),
                              "version": self.journal().step("version", 7),
                              "cut header": self.journal().step("raw", "0300"),
                              "cut record": self.journal().step("raw", "0100000010000000aa"),
                              "huge record": self.journal().step("raw", "03000000ffffffff"),
                              "unknown record": self.journal().step("raw", "6300000000000000"),
                              "unknown rule": self.journal().finding(999)}.items():
            with self.subTest(name):
                result = self.check(journal, "--fail-on=never")
                self.assertEqual(result.returncode, 70)
                self.assertIn(result.report["failures"][0], result.stderr)
        for damage in 'rm -r "$GLSAN_RUN"', ': > "$GLSAN_RUN/1-0.journal"', 'mkfifo "$GLSAN_RUN/1-0.journal"':
            self.assertEqual(run(*QUIET, "sh", "-c", damage).returncode, 70, damage)

    def test_findings_around_a_corrupt_record_are_kept(self):
        result = self.check(self.journal().race().finding(999).invalid_call())
        self.assertEqual(result.rules, ["coherent-without-persistent", "write-in-flight"])


class Environment(ReportTest):
    def test_stdin_and_stdout_are_untouched(self):
        self.assertEqual(run(*QUIET, "cat", stdin="one\ntwo").stdout, "one\ntwo")

    def test_closed_descriptors_stay_closed(self):
        result = run("sh", "-c", '"$@" <&- 2>&-', "sh", *QUIET, "--json", self.folder / "out", "sh", "-c",
                     "test ! -e /proc/self/fd/0 -a ! -e /proc/self/fd/2 -a ! -e /proc/self/fd/3")
        self.assertEqual(result.returncode, 0)
        self.assertTrue(json.loads((self.folder / "out").read_text())["complete"])

    def test_run_folder_is_private_reachable_and_removed(self):
        script = 'cd "$GLSAN_RUN"; pwd; stat -c %a:%i .; echo "$GLSAN_RUN_FD"; stat -Lc %i /dev/fd/${GLSAN_RUN_FD%:*}'
        path, status, descriptor, inode = run(*QUIET, "sh", "-c", script, env={"TMPDIR": "."},
                                              cwd=self.folder).stdout.split()
        self.assertEqual((Path(path).parent, status), (self.folder, f"700:{inode}"))
        self.assertRegex(descriptor, rf"^\d\d\d:{inode}$")
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertEqual(run(*QUIET, "true", env={"TMPDIR": str(self.folder / "none")}).returncode, 70)

    def test_variables_of_the_user_are_kept(self):
        lines = run(*QUIET, "printenv", "LD_PRELOAD", "ASAN_OPTIONS", "DEBUGINFOD_URLS",
                    env={"LD_PRELOAD": f"libm.so.6 {LIBRARY}", "ASAN_OPTIONS": "a=1",
                         "DEBUGINFOD_URLS": "file:///none"}).stdout.split()
        self.assertRegex(lines[0], r"^[^:]*/libglsan\.so:libm\.so\.6$")
        self.assertEqual(lines[1:], ["verify_asan_link_order=0:a=1", "file:///none"])

    def test_signal_state_and_limits_are_as_they_would_be_bare(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        command = ["grep", "-hE", "^(SigBlk|SigIgn|Umask|Max open)", "/proc/self/status", "/proc/self/limits"]
        for setup in None, prepare:
            result = run(*QUIET, *command, preexec_fn=setup)
            self.assertEqual((result.returncode, result.stdout), (0, run(*command, preexec_fn=setup).stdout))

    def install(self, name: str) -> Path:
        prefix = self.folder / name
        shutil.copytree(LIBRARY.parent, prefix / "lib/glsan", symlinks=True, ignore=shutil.ignore_patterns("32"))
        (prefix / "bin").mkdir()
        return Path(shutil.copy(PROGRAM, prefix / "bin"))

    def test_tree_with_spaces_and_colons(self):
        program = self.install("my games: $LIB")
        result = run(program, "--allow-no-gl", "sh", "-c", 'grep -m1 libglsan /proc/self/maps; echo "$LD_PRELOAD"')
        mapping, preload = result.stdout.splitlines()
        self.assertIn("my games: $LIB/lib/glsan/libglsan.so", mapping)
        self.assertNotIn("ld.so", result.stderr)
        self.assertFalse(Path(preload.partition("/lib/")[0]).exists())

    def test_missing_library(self):
        program = self.install("prefix")
        (program.parent.parent / "lib/glsan/libglsan.so").unlink()
        result = run(program, "echo", "ran")
        self.assertEqual((result.returncode, result.stdout), (70, ""))

    @unittest.skipUnless(platform.machine() == "x86_64", "needs x86-64")
    def test_32_bit_process_without_its_library_is_listed(self):
        small = self.folder / "small"
        if run("cc", "-m32", "-xc", "-", "-o", small, stdin="int main(void) { return 0; }").returncode:
            self.skipTest("needs gcc-multilib")
        result = run(self.install("prefix"), "--allow-no-gl", "--fail-on-unchecked", "sh", "-c", f"{small}; {small}")
        self.assertEqual(result.returncode, 66)
        self.assertIn("unchecked: 32-bit (2 times)", result.stderr)
        self.assertNotIn("ld.so", result.stderr)

    def test_nested_runs(self):
        inner = self.folder / "inner.json"
        result = glsan(PROGRAM, "--json", inner, "--fail-on=never", *self.journal().race().command())
        self.assertEqual((result.returncode, result.findings), (0, []))
        self.assertIn("nested", result.coverage["limits"][0])
        self.assertEqual(len(json.loads(inner.read_text())["findings"]), 1)


class Files(ReportTest):
    def test_unwritable_report_stops_before_the_program(self):
        (self.folder / "loop").symlink_to("loop")
        for option in "--json", "--sarif", "--junit", "--html", "--gen-suppressions", "--log":
            for path in self.folder / "none/out", self.folder, self.folder / "loop":
                result = run(*QUIET, option, path, "echo", "ran")
                self.assertEqual((result.returncode, result.stdout), (70, ""))
                self.assertIn(f"cannot write {path}", result.stderr)

    def test_no_report_overwrites_what_the_run_needs(self):
        contents = {"game": "#!/bin/sh\necho ran\n", "known": "*:a\n", "saved.json": self.render(self.journal(), "json")}
        for name, text in contents.items():
            (self.folder / name).write_text(text)
            (self.folder / f"soft-{name}").symlink_to(name)
            (self.folder / f"hard-{name}").hardlink_to(self.folder / name)
        (self.folder / "game").chmod(0o755)
        for name, rest, cause in [("game", ["./game"], "the program"), ("game", ["game"], "the program"),
                                  ("known", ["--suppressions=known", "./game"], "the suppression file"),
                                  ("saved.json", ["--from", "saved.json"], "the input"),
                                  ("saved.json", ["--from", "."], "the input")]:
            for option in ["--log", "--json", "--sarif", "--junit", "--html"] + ["--gen-suppressions"] * (name != "known"):
                for path in name, f"soft-{name}", f"hard-{name}":
                    result = run(PROGRAM, option, path, *rest, cwd=self.folder, env={"PATH": f"/none:{self.folder}"})
                    self.assertEqual((result.returncode, result.stdout), (64, ""))
                    self.assertIn(f"{option} {path} would overwrite {cause}", result.stderr)
        self.assertEqual({name: (self.folder / name).read_text() for name in contents}, contents)

    def test_process_id_in_names(self):
        process = self.start("--allow-no-gl", "--json", self.folder / "%p-100%.json", "--log", self.folder / "%p.%p", "true")
        self.assertEqual(process.wait(), 0)
        self.assertEqual({path.name for path in self.folder.iterdir()},
                         {f"{process.pid}-100%.json", f"{process.pid}.{process.pid}"})

    def test_late_write_failure_is_never_a_pass(self):
        for option in "--json", "--log":
            result = run(*QUIET, option, "/dev/full", "true")
            self.assertEqual(result.returncode, 70)
            self.assertIn("No space left", result.stderr)
        (self.folder / "gone").mkdir()
        self.assertEqual(run(*QUIET, "--json", "gone/out", "mv", "gone", "moved", cwd=self.folder).returncode, 70)

    def test_file_is_replaced_whole_behind_its_link(self):
        target, link = self.folder / "target", self.folder / "link"
        link.symlink_to("target")
        run(*QUIET, "--json", link, "true")
        target.chmod(0o640)
        with target.open() as reader:
            run(*QUIET, "--json", link, "echo")
            self.assertEqual(json.load(reader)["command"], "true")
        self.assertEqual(json.loads(target.read_text())["command"], "echo")
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o640)
        self.assertEqual((link.is_symlink(), len(list(self.folder.iterdir()))), (True, 2))

    def test_report_on_stdout_follows_the_output_of_the_program(self):
        command = [*QUIET, "--json", "/dev/stdout", "echo", "first"]
        run("sh", "-c", '"$@" > out', "sh", *command, cwd=self.folder)
        for text in run(*command).stdout, (self.folder / "out").read_text():
            first, _, rest = text.partition("\n")
            self.assertEqual((first, json.loads(rest)["complete"]), ("first", True))

    def test_fifo_gets_one_report(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start("--json", self.folder / "pipe", *self.journal().race().command())
        self.assertEqual(len(json.loads((self.folder / "pipe").read_text())["findings"]), 1)
        self.assertEqual(process.wait(), 66)

    def test_log_is_emptied_first(self):
        (self.folder / "log").write_text("stale\n")
        run(*QUIET, "--log", self.folder / "log", "true")
        self.assertRegex((self.folder / "log").read_text(), "^glsan: no findings")

    def test_killed_launcher_leaves_valid_reports_and_a_living_program(self):
        report, junit = self.folder / "report.json", self.folder / "junit.xml"
        journal = self.journal().race().step("await", "ready").step("await", "alive")
        process = self.start("--junit", junit, "--json", report, *journal.command())
        self.eventually(lambda: junit.exists() and "write-in-flight" in junit.read_text())
        process.kill()
        process.wait()
        self.assertEqual(process.communicate("\n\n")[0], "ready\nalive\n")
        partial = json.loads(report.read_text())
        self.assertEqual((partial["complete"], partial["exit_status"], len(partial["findings"])), (False, None, 1))
        self.assertIn("had not ended", junit.read_text())


class Family(ReportTest):
    def test_signals_are_passed_on_and_reports_written(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            process = self.start("--json", self.folder / "out", *self.journal().race().step("await", "ready").command(),
                                 preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL))
            process.stdout.readline()
            process.send_signal(number)
            self.assertEqual(process.wait(), 128 + number)
            self.assertEqual(len(json.loads((self.folder / "out").read_text())["findings"]), 1)
            self.assertEqual([path.name for path in self.folder.iterdir()], ["out"])

    def test_ctrl_c_arrives_once(self):
        script = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [2]); print('ready', flush=True); "
                  "s.sigwait([2]); exit(9 if s.sigtimedwait([2], .3) else 5)")
        pid, terminal = pty.fork()
        if not pid:
            os.execv(PROGRAM, [PROGRAM, sys.executable, "-c", script])
        os.read(terminal, 100)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 5)
        os.close(terminal)

    def test_game_in_the_background_is_followed(self):
        game = self.journal().step("sleep", 1300).race().shell()
        result = glsan("sh", "-c", f"{self.journal().shell()}; (sleep .2; exec {game}) > /dev/null 2>&1 &")
        self.assertEqual((result.returncode, result.rules), (66, ["write-in-flight"]))

    def test_terminated_script_takes_its_game_along(self):
        game = self.journal().step("await", "ready").shell()
        process = self.start("sh", "-c", f"{game}; true")
        process.stdout.readline()
        process.terminate()
        self.assertEqual(process.wait(), 143)
        self.assertNotIn("still running", process.stderr.read())

    def test_daemon_does_not_hold_the_run(self):
        result = self.check(self.journal().step("daemon"))
        self.addCleanup(self.end, int(result.stdout))
        os.kill(int(result.stdout), 0)
        self.assertEqual(result.returncode, 0)
        self.assertIn("still running", result.coverage["limits"][0])

    def test_inherited_child_is_not_part_of_the_run(self):
        result = run("sh", "-c", 'sleep 100 > /dev/null 2>&1 & echo $!; exec "$@"', "sh", *QUIET, "true")
        self.end(int(result.stdout))
        self.assertEqual(result.returncode, 0)
        self.assertNotIn("still running", result.stderr)

    def test_closed_stderr_pipe_loses_no_report(self):
        reader, writer = os.pipe()
        os.close(reader)
        status = subprocess.call([PROGRAM, "--json", self.folder / "out", *self.journal().race().command()],
                                 stderr=writer)
        os.close(writer)
        self.assertEqual((status, json.loads((self.folder / "out").read_text())["exit_status"]), (66, 66))

    def test_journals_of_ended_processes_leave_the_disk(self):
        process = self.start("sh", "-c", f"{self.journal().race(count=5).shell()}; echo; read line")
        process.stdout.readline()
        self.eventually(lambda: not list(self.folder.glob("*/*.journal")))
        self.assertIn("(5 times)", process.communicate("\n")[1])
        self.assertEqual(process.returncode, 66)
