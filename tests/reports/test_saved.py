"""--from: saved JSON reports are read back and merged."""
import json

from journals import HERE, HOSTILE, Journal, ReportTest, ring_events
from support import PROGRAM, Run, run
from test_formats import full_journal

OLD = HERE / "fixtures/streamer-0.1.0.json"


class Saved(ReportTest):
    def save(self, name: str, journal: Journal, *options) -> dict:
        report = self.check(journal, *options, cwd=self.folder).report
        (self.folder / name).write_text(json.dumps(report))
        return report

    def merge(self, *arguments) -> Run:
        path = self.folder / "merged"
        path.unlink(missing_ok=True)
        result = run(PROGRAM, "--json", path, *arguments, cwd=self.folder)
        result.report = json.loads(path.read_text()) if path.exists() else None
        return result

    def test_report_comes_back_whole(self):
        (self.folder / "known").write_text("unfenced-reuse:*\nunchecked:readback:a\nfence-leak:*")
        journal = (full_journal(self.journal()).race("unfenced-reuse").gap("readback", label="a").gap("readback", label="b")
                   .race(label=HOSTILE.decode(errors="ignore"), events=ring_events(), gpu_use=["inlined"], earlier="then", related=["main"],
                         shader="sky", fix="wait", mark="test", fence_name=[4, 2]))
        saved = self.save("a.json", journal, "--suppressions", self.folder / "known", "--no-traps")
        result = self.merge("--from", "a.json")
        self.assertEqual((result.returncode, result.report), (66, saved))

    def assert_holds(self, actual, stored):
        if isinstance(stored, dict):
            for name in stored.keys() - {"version"}:
                self.assert_holds(actual[name], stored[name])
        elif isinstance(stored, list):
            for pair in zip(actual, stored, strict=True):
                self.assert_holds(*pair)
        else:
            self.assertEqual(actual, stored)

    def test_report_of_0_1_0(self):
        stored = json.loads(OLD.read_text())
        result = self.merge("--from", OLD, "--html=html", "--sarif=sarif", "--junit=junit")
        for finding in stored["findings"] + stored["suppressed_findings"]:
            del finding["message"]  # holds the rule's summary, which may be reworded
        self.assert_holds(result.report, stored)
        self.assertIn(stored["findings"][0]["why"], result.stderr)
        self.assertNotIn("nothing to check", result.stderr)
        self.assertEqual(self.merge("--from", OLD, "--suppressions", OLD.with_suffix(".supp")).returncode, 0)

    def test_two_calls_on_one_line_stay_two(self):
        stored = json.loads(OLD.read_text())
        stored["findings"] *= 2
        for name in "a.json", "b.json":
            (self.folder / name).write_text(json.dumps(stored))
        self.assertEqual([finding["processes"] for finding in self.merge("--from", ".").findings], [2, 2])

    def test_reports_merge(self):
        self.save("a.json", self.journal("one").race(count=2).unchecked("bindless"), "--mark", "first")
        self.save("b.json", self.journal("two").race(count=3).invalid_call().unchecked("bindless"), "--mark", "second")
        for arguments in ["--from", "a.json", "--from=b.json"], ["--from", "a.json", "b.json", "./a.json"], ["--from", "."]:
            result = self.merge(*arguments, "--fail-on=never")
            self.assertEqual([(each["count"], each["commands"], each["marks"]) for each in result.findings],
                             [(5, ["one", "two"], ["first", "second"]), (1, ["two"], ["second"])])
            self.assertEqual((result.returncode, result.coverage["processes"], result.coverage["unchecked"][0]["count"]),
                             (0, 2, 2))

    def test_paths_are_relative_to_the_folder_of_the_merge(self):
        self.save("a.json", self.journal().race())
        (self.folder / "b.json").write_text(json.dumps(self.check(self.journal().race(), cwd=self.home / "src").report))
        result = run(PROGRAM, "--from", self.folder, "--json", "/dev/stdout", cwd=self.home)
        [finding] = json.loads(result.stdout)["findings"]
        self.assertEqual((finding["count"], finding["stacks"]["access"][0]["file"]), (2, "src/ring.c"))

    def test_suppressions_are_generated_and_applied(self):
        self.save("a.json", self.journal().race().invalid_call())
        self.merge("--from", "a.json", "--gen-suppressions", "known")
        self.assertEqual(self.check(self.journal().race(), "--suppressions", self.folder / "known").returncode, 0)
        (self.folder / "known").write_text(f"write-in-flight:{self.sample.path}")
        self.assertEqual(self.merge("--from", "a.json", "--suppressions", "known").rules, ["coherent-without-persistent"])

    def test_suppression_is_unused_only_if_no_report_used_it(self):
        (self.folder / "known").write_text("write-in-flight:*\ncoherent*:*\nfence-leak:*")
        self.save("a.json", self.journal().race(), "--suppressions", self.folder / "known")
        self.save("b.json", self.journal().invalid_call(), "--suppressions", self.folder / "known")
        result = self.merge("--from", ".")
        self.assertEqual((result.returncode, [line["line"] for line in result.report["unused_suppressions"]]), (0, [3]))

    def test_run_that_went_wrong_is_no_pass(self):
        clean = self.save("a.json", self.journal())
        for change, status in [({}, 0), ({"complete": False, "exit_status": None}, 70), ({"failures": ["lost"]}, 70),
                               ({"program_status": 139}, 139), ({"program_status": 77}, 0)]:
            (self.folder / "b.json").write_text(json.dumps(clean | change))
            result = self.merge("--from", ".")
            self.assertEqual((result.returncode, "b.json" in result.stderr), (status, status != 0), change)

    def test_files_as_people_save_them(self):
        saved = self.save("a.json", self.journal().race())
        (self.folder / "a.json").write_text("\ufeff\r\n" + json.dumps(saved, indent=1).replace("\n", "\r\n") + "\r\n\r\n")
        self.assertEqual(self.merge("--from", "a.json").report, saved)

    def test_bad_input_names_its_cause(self):
        saved = self.save("a.json", self.journal().race())

        def with_finding(**fields) -> dict:
            return saved | {"findings": [saved["findings"][0] | fields]}

        for content, cause in [("", "a.json:1: not a JSON report"), ("{\n\n,", "a.json:3: not a JSON report"),
                               ([], "not a report that glsan"), (saved | {"format": 2}, "it has format 2"),
                               (with_finding(rule="new"), 'no rule "new"'), (with_finding(count="9"), '"count" is not'),
                               (with_finding(events=[[1]]), '"events" is not'), (saved | {"findings": [3]}, "no rule")]:
            (self.folder / "a.json").write_text(content if isinstance(content, str) else json.dumps(content))
            result = self.merge("--from", "a.json")
            self.assertEqual((result.returncode, result.report), (64, None))
            self.assertIn(cause, result.stderr)
        (self.folder / "empty").mkdir()
        self.assertIn("holds no .json file", self.merge("--from", "empty").stderr)
