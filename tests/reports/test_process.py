"""The library's side of reporting: <glsan.h>, halting, and processes that lose the means to write."""
import json
import os
import shutil
import unittest

from journals import ReportTest, Sample
from support import LIBRARY, ROOT, Run, glsan, run

GL = ["-O1", f"-I{ROOT}", "-Wl,--no-as-needed", "-lEGL", "-lGL"]


class Steps(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.game = Sample(cls.home / "game", "steps.c", GL).path

    def play(self, steps: str, *options) -> Run:
        return glsan(self.game, *steps.split(), options=options, cwd=self.folder)

    def bare(self, steps: str, options: str = "") -> Run:
        return run(self.game, *steps.split(), env={"LD_PRELOAD": str(LIBRARY), "GLSAN_OPTIONS": options}, cwd=self.folder)


class Header(Steps):
    def test_does_nothing_outside_glsan(self):
        result = run(self.game, *"mark=a ignore=0,8 unignore=0,8 invalid count".split())
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "0\n", ""))

    def test_compiles_strictly_and_needs_no_library(self):
        for compiler, *flags in [("cc", "-xc", "-std=c99", "-no-pie", "-fno-pie"), ("clang", "-xc", "-std=c17"),
                                 ("g++", "-xc++", "-std=c++11", "-Wold-style-cast"), ("cc", "-xc", "-U__linux__")]:
            built = run(compiler, *flags, "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT}/reports/public", "-",
                        "-o", self.folder / "a", stdin="#include <glsan.h>\nint main(void) { return glsan_error_count() > 0; }\n")
            self.assertEqual((built.stderr, run(self.folder / "a").returncode), ("", 0))

    def test_error_count_rises_with_each_occurrence(self):
        steps = "count warn count invalid count invalid count race count"
        for result in self.play(steps), self.bare(steps):
            self.assertEqual(result.stdout.split(), ["0", "0", "1", "2", "3"])
        (self.folder / "known").write_text("respecify-immutable:*")
        self.assertEqual(self.play(steps, "--suppressions=known").stdout.split(), ["0", "0", "0", "0", "1"])

    def test_findings_carry_each_mark_under_which_they_occurred(self):
        result = self.play("mark=a race mark=b finish invalid mark=c mark=d invalid unmark warn", "--mark=suite")
        self.assertEqual({finding["rule"]: (finding["mark"], finding["marks"]) for finding in result.findings},
                         {"write-in-flight": ("a", ["suite", "a"]), "respecify-immutable": ("b", ["suite", "b", "d"]),
                          "wait-without-flush": ("suite", ["suite"])})
        self.assertIn("  mark: d\n", result.stderr)
        self.assertIn("  mark: b\n", self.bare("mark=b invalid").stderr)

    def test_ignored_bytes(self):
        for steps, rules in [("ignore=16,8 race finish", []), ("ignore=0,64 race unignore=0,64 finish", []),
                             ("ignore=21,8 race", ["write-in-flight"]), ("race ignore=0,64", ["write-in-flight"]),
                             ("ignore=0,64 unignore=20,1 race", ["write-in-flight"])]:
            result = self.play(steps)
            self.assertEqual(result.rules, rules, steps)
            self.assertEqual("glsan_ignore" in " ".join(result.coverage["limits"]), not rules, steps)


class Endings(Steps):
    def assert_found(self, steps: str):
        result = self.play(steps)
        self.assertEqual((result.returncode, result.rules, result.report["failures"], result.unchecked),
                         (66, ["write-in-flight"], [], []), result.stderr)
        self.assertEqual(result.findings[0]["stacks"]["gpu_use"][0]["function"], "race")

    def test_pending_race(self):
        for steps in "fds race", "fsize race", "race execveat", "race daemon":
            with self.subTest(steps):
                self.assert_found(steps)

    @unittest.skipUnless(os.getuid() == 0, "needs root")
    def test_without_privileges(self):
        self.assert_found("setuid race")

    def test_many_findings_without_descriptors(self):
        result = self.play("fds hundred")
        self.assertEqual((sum(finding["count"] for finding in result.findings), result.report["failures"]), (100, []))

    def test_finding_is_printed_when_the_run_folder_is_gone(self):
        result = self.play("clean invalid")
        self.assertEqual(result.returncode, 70)
        self.assertIn("error: respecify-immutable", result.stderr)

    def test_journal_that_cannot_be_made_names_the_cause(self):
        result = glsan("sh", "-c", 'ulimit -f 8; exec "$0" invalid', self.game)
        self.assertEqual(result.returncode, 70)
        self.assertIn("File too large", result.report["failures"][0])
        self.assertIn("respecify-immutable", result.stderr)


class Halting(Steps):
    def test_follows_fail_on(self):
        for level, said, status in ("warning", 0, 66), ("error", 1, 66), ("never", 2, 0):
            result = self.play("warn say invalid say", "--halt-on-error", "--fail-on", level)
            self.assertEqual((result.stdout.count("said"), result.returncode), (said, status), level)
            self.assertEqual(self.bare("warn say invalid say", f"halt-on-error:fail-on={level}").stdout.count("said"), said)

    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_gdb_stops_after_the_finding_is_printed(self):
        streamer = Sample(self.folder, "streamer.c", GL).path
        (self.folder / "known").write_text("*:*")
        for command, options, story in [([streamer, "race"], [], r"why:.*SIGSEGV.*#\d .*\bfill "),
                                        ([streamer, "invalid"], [], r"why:.*SIGABRT.*#\d+ .*\binvalid "),
                                        ([self.game, "race", "finish", "crash"], ["--suppressions=known"],
                                         r"SIGSEGV.*#0 .*\bcrash ")]:
            result = glsan("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args", *command, cwd=self.folder,
                           options=["--halt-on-error", "--log=/dev/stdout", *options], env={"DEBUGINFOD_URLS": ""})
            self.assertRegex(result.stdout, f"(?s){story}")


class WithoutLauncher(Steps):
    def test_log_takes_the_process_id(self):
        self.bare("invalid", "log=out-%p")
        [log] = self.folder.iterdir()
        self.assertRegex(log.name, r"^out-\d+$")
        self.assertIn("glsan: 1 error", log.read_text())


class Sanitizers(ReportTest):
    def test_location_is_the_line_of_the_user(self):
        for compiler in "cc", "clang":
            for sanitizer in "address", "thread":
                with self.subTest(compiler=compiler, sanitizer=sanitizer):
                    game = Sample(self.folder, "streamer.c", [f"-fsanitize={sanitizer}", *GL], compiler)
                    result = glsan("setarch", "-R", game.path, "race", options=["--sarif=out"], cwd=self.folder,
                                   env={"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "report_bugs=0"})
                    [found] = json.loads((self.folder / "out").read_text())["runs"][0]["results"]
                    place = found["locations"][0]["physicalLocation"]
                    self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]),
                                     ("streamer.c", game.marks["fill"]), result.stderr)
                    self.assertRegex(result.stderr, r"written in .*\n    #0\S* \(.*\)\n    #\d+ fill ")
