"""JSON, SARIF, JUnit and the rule texts."""
import dataclasses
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

    def test_sarif_doubles_braces(self):
        [result] = json.loads(self.render(self.journal().race(label="{0}"), "sarif"))["runs"][0]["results"]
        self.assertIn('"{{0}}"', result["message"]["text"])

    def test_sarif_stands_at_the_first_line_of_the_user(self):
        bare = dataclasses.replace(self.sample["fill_other"], path="/libSDL2.so")
        [result] = json.loads(self.render(self.journal().race(access=[bare, "fill"]), "sarif"))["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], self.sample.marks["fill"])

    def test_every_format_tells_the_whole_story(self):
        journal = self.journal().race(
            cause="older-fence", earlier="unmapped in frame 7", related=["create_other"], deletion=["fill_other"],
            shader="shader sky, line 12", fix="use the next slot", mark="test_sky", waited_fence=["main"],
            fence_name=[12, 3], waited_fence_name=[9, 2])
        texts = {form: self.render(journal, form) for form in ["log", "json", "sarif", "junit", "html"]}
        for form, text in texts.items():
            for words in ["unmapped in frame 7", "create_other", "fill_sparks", "shader sky, line 12", "use the next slot",
                          "test_sky", "fence 12 of frame 3, at src/ring.c:41", "fence 9 of frame 2, at src/ring.c:46"]:
                self.assertIn(words, text, form)
        self.assertIn("  unmapped in frame 7\n    #0 create_other  src/ring.c:13\n"
                      "  the buffer was deleted\n    #0 fill_sparks  src/ring.c:23\n", texts["log"])

    def test_gaps_name_their_buffers_and_calls(self):
        journal = self.journal().gap("readback", buffer_name=3, label="picks", call="glReadPixels")
        journal.gap("readback", buffer_name=4, site=None)
        places = ['buffer 3 "picks", glReadPixels at src/ring.c:28', "buffer 4 created at src/ring.c:8"]
        result = self.check(journal)
        self.assertRegex(result.stderr, rf"unchecked: readback \(2 times\): .*\n  {places[0]}\n  {places[1]}\n")
        [gap] = result.coverage["unchecked"]
        self.assertEqual([(place["buffer"]["name"], len(place["site"])) for place in gap["places"]], [(3, 1), (4, 0)])
        for form in "sarif", "junit":
            self.assertIn(places[1], self.render(journal, form))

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
        texts = dict.fromkeys(["label", "thread", "call", "role", "detail", "damage", "debug_group",
                               "earlier", "shader", "fix", "mark"], HOSTILE)
        journal = Journal(sample, [HOSTILE]).race(**texts).stream(id=1, label=HOSTILE)
        journal.gap("readback", label=HOSTILE, call=HOSTILE)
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
        [finding] = self.check(self.journal().race(label="é" * 200, **dict.fromkeys(["earlier", "shader", "fix", "mark"],
                                                                                     "x" * 300))).findings
        self.assertEqual([len(finding[name]) for name in ("related", "shader", "fix", "mark")], [159, 255, 255, 127])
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

    def test_each_gap_is_explained(self):
        for reason in table("unchecked.def"):
            self.assertRegex(run(PROGRAM, "--explain", reason).stdout, rf"(?s)^## {reason}\n.*unchecked:{reason}:")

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
