"""The glsan program together with the real library and driver."""
import json
import os
import shutil
import unittest

from journals import HERE, HOSTILE, ReportTest, gl_sample
from support import LIBRARY, functions, glsan, run


class WithGL(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.game = gl_sample(cls.home / "game", "streamer.c")

    def test_sarif_points_past_memset_at_the_store(self):
        glsan(self.game.path, "race", options=["--sarif", self.folder / "out"], cwd=self.home)
        [result] = json.loads((self.folder / "out").read_text())["runs"][0]["results"]
        lines = [place["physicalLocation"]["region"]["startLine"]
                 for place in result["locations"] + result["relatedLocations"]]
        self.assertEqual(lines[:3], [self.game.marks[mark] for mark in ("fill", "draw", "fence")])

    def test_suite_merges_its_processes(self):
        alone = glsan(self.game.path, "race").findings[0]["count"]
        result = glsan("sh", "-c", '"$0" race & "$0" invalid race & "$0" & wait', self.game.path)
        found = {finding["rule"]: (finding["count"], sorted(command.partition(" ")[2] for command in finding["commands"]))
                 for finding in result.findings}
        self.assertEqual(found, {"write-in-flight": (2 * alone, ["invalid race", "race"]),
                                 "respecify-immutable": (1, ["invalid race"])})
        self.assertEqual((len(result.findings), result.coverage["processes"]), (2, 3))

    def test_fingerprints_and_generated_suppressions_survive_a_rebuild(self):
        known = self.folder / "known"
        first = glsan(self.game.path, "race", "invalid", options=["--gen-suppressions", known])
        rebuilt = gl_sample(self.folder, "streamer.c", "-O0", edit=lambda text: text.replace("{\n", "{\n\n"))
        for options in [], ["--no-traps"], ["--halt-on-error"]:
            second = glsan(rebuilt.path, "invalid", "race", options=["--suppressions", known, *options])
            self.assertEqual((second.returncode, second.findings), (0, []), options)
            self.assertEqual({finding["fingerprint"] for finding in second.report["suppressed_findings"]},
                             {finding["fingerprint"] for finding in first.findings})

    def test_files_of_0_1_0_still_fit(self):
        stored = json.loads((HERE / "fixtures/streamer-0.1.0.json").read_text())
        result = glsan(self.game.path, "race", "invalid", options=["--suppressions", HERE / "fixtures/streamer-0.1.0.supp"])
        self.assertEqual((result.findings, result.report["unused_suppressions"]), ([], []))
        self.assertEqual({finding["fingerprint"] for finding in result.report["suppressed_findings"]},
                         {finding["fingerprint"] for finding in stored["findings"] + stored["suppressed_findings"]})

    def test_halt_passes_a_suppressed_error_and_stops_at_the_next(self):
        (self.folder / "known").write_text("respecify-immutable:invalid")
        result = glsan(self.game.path, "invalid", "race", cwd=self.folder,
                       options=["--halt-on-error", "--suppressions", "known"])
        self.assertEqual((result.returncode, result.stdout, result.rules), (66, "did invalid\n", ["write-in-flight"]))

    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_gdb_recipe(self):
        for mistake, stop in ("race", "SIGSEGV"), ("invalid", "SIGABRT"):
            result = glsan("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args", self.game.path, mistake,
                           options=["--halt-on-error"], env={"DEBUGINFOD_URLS": ""})
            line = self.game.marks["fill" if mistake == "race" else mistake]
            self.assertRegex(result.stdout, rf"(?s){stop}.*streamer\.c:{line}\n")

    def test_unloaded_library_resolves(self):
        plugin = gl_sample(self.folder, "streamer.c", "-shared", "-fPIC", name="plugin.c")
        [finding] = glsan(self.game.path, "./streamer", cwd=self.folder).findings
        self.assertEqual(functions(finding, "gpu_use")[0], "draw")
        self.assertEqual(finding["stacks"]["gpu_use"][0]["file"], plugin.source.name)

    def test_reports_are_current_while_the_program_runs(self):
        report = self.folder / "out"
        self.start("--json", report, self.game.path, "race", "pause")
        self.eventually(lambda: report.exists() and json.loads(report.read_text())["findings"])
        self.assertFalse(json.loads(report.read_text())["complete"])

    def test_hostile_label_with_and_without_the_launcher(self):
        env = {"LABEL": os.fsdecode(HOSTILE)}
        launched = glsan(self.game.path, "race", env=env)
        bare = run(self.game.path, "race", env=env | {"LD_PRELOAD": str(LIBRARY)})
        self.assertEqual(launched.findings[0]["buffer"]["label"], HOSTILE.decode(errors="replace"))
        self.assertEqual(bare.returncode, 0)
        for text in launched.stderr, bare.stderr:
            self.assertIn(r"]]>\x1b[31m\x07\x0a\xff", text)
