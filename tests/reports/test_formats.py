"""JSON, SARIF, JUnit and the rule texts."""
import json
import os
import re
import xml.etree.ElementTree as xml
from urllib.parse import unquote, urljoin

from journals import HERE, HOSTILE, Journal, ReportTest, Sample, table
from support import PROGRAM, ROOT, run


def full_journal(journal: Journal) -> Journal:
    """The run that fixtures/format-1.json records."""
    return (journal.race(count=9, damage="vertex 12, attribute position: (0.5, 0.5, 0) became (9, 9, 0)",
                         debug_group="frame/particles", map=["create_other"]).invalid_call()
            .stream(id=1, name=2, label="particles", size=49152, frames=4, bytes=65536, peak_flight=49152,
                    blocked_ns=2500000, orphanings=2, persistent=1)
            .step("totals", {"mappings": 1, "gpu_commands": 12, "fences": 12, "waits": 9, "frames": 12, "traps": 1})
            .unchecked("bindless"))


class Formats(ReportTest):
    def assert_holds(self, actual, stored, path: str = ""):
        """Fields may be added, but none may go or change. A stored null stands for what varies."""
        if isinstance(stored, dict):
            for name, value in stored.items():
                self.assert_holds(actual[name], value, f"{path}.{name}")
        elif isinstance(stored, list):
            for item, value in zip(actual, stored, strict=True):
                self.assert_holds(item, value, path)
        elif stored is not None:
            self.assertEqual((type(actual), actual), (type(stored), stored), path)

    def test_format_1_is_still_written(self):
        self.assert_holds(self.check(full_journal(self.journal())).report,
                          json.loads((HERE / "fixtures/format-1.json").read_text()))

    def test_message_holds_the_cause(self):
        race, call = self.check(self.journal().race().invalid_call()).findings
        self.assertIn("GL_TIMEOUT_EXPIRED", race["message"])
        self.assertIn("COHERENT needs PERSISTENT", call["message"])

    def test_sarif(self):
        sarif = json.loads(self.render(full_journal(self.journal()).finding("fence-leak"), "sarif"))
        [only] = sarif["runs"]
        race, _, leak = only["results"]
        self.assertEqual(sarif["version"], "2.1.0")
        self.assertEqual(only["tool"]["driver"]["rules"][race["ruleIndex"]]["id"], race["ruleId"])
        self.assertEqual((race["level"], leak["level"], race["occurrenceCount"]), ("error", "note", 9))
        place = race["locations"][0]["physicalLocation"]
        self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]),
                         ("src/ring.c", self.sample.marks["fill"]))
        base = only["originalUriBaseIds"][place["artifactLocation"]["uriBaseId"]]["uri"]
        self.assertEqual(urljoin(base, "src/ring.c"), self.sample.source.as_uri())
        related = {item["physicalLocation"]["region"]["startLine"] for item in race["relatedLocations"]}
        self.assertLessEqual({self.sample.marks["draw"], self.sample.marks["fence"]}, related)
        self.assertEqual(len({result["partialFingerprints"]["glsan/v1"] for result in only["results"]}), 3)
        self.assertTrue(only["invocations"][0]["executionSuccessful"])

    def test_sarif_files_an_unknown_writer_under_the_command(self):
        [result] = json.loads(self.render(self.journal().race(access=[]), "sarif"))["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], self.sample.marks["draw"])

    def junit(self, journal: Journal, *options) -> list[list[str]]:
        suite = xml.fromstring(self.render(journal, "junit", *options)).find("testsuite")
        cases = suite.findall("testcase")
        self.assertEqual(len({case.get("name") for case in cases}), int(suite.get("tests")))
        for total, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            self.assertEqual(int(suite.get(total)), len(suite.findall(f"*/{tag}")))
        return [[child.tag for child in case if child.tag != "system-out"] for case in cases]

    def test_junit(self):
        mixed = self.journal().race().race(gpu_use=["draw_again"]).race("unfenced-reuse")
        self.assertEqual(self.junit(self.journal()), [[]])
        self.assertEqual(self.junit(mixed), [["failure"], ["failure"], []])
        self.assertEqual(self.junit(mixed, "--fail-on=warning"), [["failure"]] * 3)
        self.assertEqual(self.junit(self.journal().step("raise", 9)), [["error"]])
        self.assertEqual(self.junit(self.journal().unchecked("bindless"), "--fail-on-unchecked"), [["error"]])
        (self.folder / "all").write_text("*:*")
        self.assertEqual(self.junit(self.journal().race(), "--suppressions", self.folder / "all"), [[], ["skipped"]])

    def test_hostile_text_stays_text_everywhere(self):
        sample = Sample(self.folder / os.fsdecode(b"a <&\"'#%\x1b\xff"))
        texts = dict.fromkeys(["label", "thread", "call", "role", "detail", "damage", "debug_group"], HOSTILE)
        journal = Journal(sample, [HOSTILE]).race(**texts).stream(id=1, label=HOSTILE)
        forms = ["sarif", "junit", "html", "gen-suppressions", "log"]
        result = self.check(journal, *[f"--{form}={form}" for form in forms], cwd=self.folder)
        files = {form: (self.folder / form).read_text("utf-8") for form in forms}
        self.assertEqual(result.findings[0]["buffer"]["label"], HOSTILE.decode(errors="replace"))
        for form in "log", "junit", "gen-suppressions":
            self.assertNotRegex(files[form], "[\0-\x09\x0b-\x1f\x7f-\x9f\u202e\uffff]", form)
        shown = r"<i>&amp;</script><!--]]>\x1b[31m\x07\x0a\xff\xc2\x9b\xe2\x80\xae\xef\xbf\xbfé%s"
        self.assertIn(shown, files["log"])
        self.assertIn(shown, xml.fromstring(files["junit"]).find(".//failure").get("message"))
        [place] = json.loads(files["sarif"])["runs"][0]["results"][0]["locations"]
        self.assertEqual(unquote(place["physicalLocation"]["artifactLocation"]["uri"], errors="surrogateescape"),
                         str(sample.source.relative_to(self.folder)))
        self.assertEqual((files["html"].count("</script>"), files["html"].count("<!--")), (2, 0))
        again = self.check(journal, "--suppressions=gen-suppressions", cwd=self.folder)
        self.assertEqual((again.returncode, again.report["suppressed"]), (0, 1))

    def test_text_that_fills_its_field(self):
        [finding] = self.check(self.journal().race(label="é" * 200)).findings
        self.assertEqual(finding["buffer"]["label"], "é" * 127 + "\ufffd")


class Manual(ReportTest):
    def test_rules_page_is_current(self):
        self.assertEqual((ROOT / "docs/rules.md").read_text(), run(PROGRAM, "--explain", "all").stdout,
                         "run: make docs/rules.md")

    def test_each_rule_is_explained_as_on_the_page(self):
        page = (ROOT / "docs/rules.md").read_text()
        for rule in table("rules.def"):
            text = run(PROGRAM, "--explain", rule).stdout
            self.assertRegex(text, rf"(?s)^## {rule}\n.*Wrong:\n\n    \S.*Right:\n\n    \S.*section")
            self.assertIn(text, page)

    def test_options_page_lists_the_options_of_help(self):
        listed = re.findall(r"^  (--\S+(?: [A-Z]+)?)  ", run(PROGRAM, "--help").stdout, re.M)
        self.assertIn("--json FILE", listed)
        self.assertEqual(re.findall(r"^\| `(--[^`]+)` \|", (ROOT / "docs/options.md").read_text(), re.M), listed)

    def test_json_page_names_every_field(self):
        report = self.check(full_journal(self.journal())).report
        finding = report["findings"][0]
        named = set(re.findall(r"`(\w+)`", (ROOT / "docs/json.md").read_text()))
        for part in report, report["coverage"], report["streams"][0], finding, finding["stacks"]:
            self.assertEqual(set(part) - named, set())
