"""--suppressions and --gen-suppressions."""
from journals import HERE, Journal, ReportTest, Sample, table
from support import PROGRAM, Run, run


class Suppressions(ReportTest):
    def suppress(self, text: str | bytes, journal: Journal | None = None, *options) -> Run:
        path = self.folder / "known.supp"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return self.check(journal or self.journal().race(label="ring #2"), "--suppressions", path, *options)

    def generate(self, journal: Journal) -> str:
        return self.render(journal, "gen-suppressions")

    def test_what_a_pattern_matches(self):
        for line in ["write-in-flight:fill_particles", "write-*:draw_*", "*:main", "*:ring.c", "*:src/ring.c",
                     "*:*/src/ring.c", "*:ring", f"*:{self.sample.path}", r"*:ring \#2", "*:ring ?[0-9]", "*:*"]:
            result = self.suppress(line)
            self.assertEqual((result.returncode, result.findings, result.report["suppressed"]), (0, [], 1), line)
            self.assertIn("no findings, 1 suppressed", result.stderr)
            self.assertNotIn("why:", result.stderr)
        for line in "missing-flush:*", "*:fill", "*:glDrawArrays", "# *:*", "*:site:in=fill*":
            self.assertEqual(self.suppress(line).returncode, 66, line)

    def test_cpp_function_with_or_without_parameters(self):
        journal = self.journal().race(access=[Sample(self.folder, "shapes.cpp", ["-O0"], "g++")["method"]])
        for pattern in "engine::Ring<float>::fill", "engine::Ring<*>::fill(*)":
            self.assertEqual(self.suppress(f"write-in-flight:{pattern}", journal).returncode, 0, pattern)

    def test_label_splits_a_merged_finding(self):
        result = self.suppress("*:a", self.journal().race(label="a", count=2).race(label="b", count=3))
        self.assertEqual([(finding["buffer"]["label"], finding["count"]) for finding in result.findings], [("b", 3)])
        self.assertEqual(result.report["suppressed_findings"][0]["count"], 2)

    def test_writer_that_is_learned_later_counts(self):
        self.assertEqual(self.suppress("*:fill_particles", self.journal().race(id=0, access=[]).race(id=0)).returncode, 0)

    def test_files_as_people_save_them(self):
        clean = "# known\n\nmissing-flush:none\nwrite-in-flight:fill_particles\n"
        for text in [clean, "\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r"), clean.rstrip(),
                     clean.replace(":", " :\t").replace("\n", " \n  "), clean.replace("les\n", "les # why\n"),
                     clean.replace("known", "connu é").encode("latin-1")]:
            result = self.suppress(text)
            self.assertEqual(result.returncode, 0, text)
            self.assertEqual([line["line"] for line in result.report["unused_suppressions"]], [3], text)
            self.assertIn("known.supp:3: missing-flush:none\n", result.stderr)

    def test_bad_line_stops_the_run_with_its_number(self):
        for text, cause in [("\r\n\r\nfill", ':3: expected RULE:PATTERN, found "fill"'),
                            ("\nwrite-in-flihgt:a", ':2: no rule matches "write-in-flihgt"'), (":a", ":1: no rule"),
                            ("readback:a", ":1: .*write unchecked:readback:"), ("unchecked:redback:a", ":1: no reason"),
                            ("unchecked:readback", ":1: the pattern is empty"),
                            ("*: # none", ":1: the pattern is empty"), ("*:site:inn=a", ":1: a site pattern"),
                            ("*:" + "a" * 20000, ":1: longer than"), ("*:a".encode("utf-16"), ":1: .*UTF-16"),
                            ("*:a\n" * 65537, ":65537: more than")]:
            result = self.suppress(text)
            self.assertEqual((result.returncode, result.report), (64, None))
            self.assertRegex(result.stderr, "known.supp" + cause)
        for path, cause in [("/dev/zero", "larger than"), ("/none", "No such file"), ("/", "Is a directory")]:
            result = run(PROGRAM, "--suppressions", path, "true")
            self.assertEqual(result.returncode, 64)
            self.assertIn(cause, result.stderr)

    def test_process_gets_each_verdict(self):
        journal = self.journal().race().step("verdict", 0).invalid_call().step("verdict", 1)
        self.assertEqual(self.suppress("write-in-flight:*", journal, "--halt-on-error").stdout, "suppressed\nactive\n")

    def test_generated_file_survives_a_rebuild(self):
        text = self.generate(self.journal().race(label="ring 7 at 0x55ab").invalid_call())
        moved = Sample(self.folder / "elsewhere", flags=["-O2"], edit=lambda source: "\n" * 40 + source.replace("    ", "\t"))
        for access in ["fill"], []:
            result = self.suppress(text, Journal(moved).race(label="ring 12 at 0x7fe0", access=access).invalid_call())
            self.assertEqual((result.returncode, result.report["suppressed"]), (0, 2))
            self.assertEqual(result.report["unused_suppressions"], [])

    def test_generated_file_hides_no_other_bug(self):
        known = {"gpu_use": ["draw", "fence", "main"], "creation": ["create", "wait"], "access": ["fill", "wait"],
                 "label": "", "shader": "sky, line 3"}
        text = self.generate(self.journal().race(**known).race(**known | {"gpu_use": ["draw"], "access": []}))
        self.assertEqual(self.suppress(text, self.journal().race(**known | {"shader": "sky, line 14"})).returncode, 0)
        for other in [{"gpu_use": ["draw_again", "fence"]}, {"gpu_use": ["draw", "main"]}, {"gpu_use": ["inlined"]},
                      {"access": ["fill_other"]}, {"creation": ["create_other"]}, {"label": "sparks"},
                      {"gpu_use": ["draw", "wait", "main"]}, {"gpu_use": ["draw", "fence", "fill"]},
                      {"creation": ["create", "fence"]}, {"access": ["fill", "fence"]}, {"shader": "sea, line 3"},
                      {"cause": "no-fence"}, {"call": "glDrawElements"}, {"rule": "missing-flush"}]:
            self.assertEqual(self.suppress(text, self.journal().race(**known | other)).returncode, 66, other)

    def test_generating_over_the_file_in_use_keeps_it(self):
        path, mine = self.folder / "known.supp", "# mine\nwrite-in-flight:particles"
        journal = self.journal().race().invalid_call()
        self.assertEqual(self.suppress(mine, journal, "--gen-suppressions", path).returncode, 66)
        self.assertTrue(path.read_text().startswith(mine + "\n"))
        self.assertEqual(self.suppress(path.read_text(), journal).returncode, 0)

    def test_general_cause_covers_finer_ones_only_in_a_line_without_callers(self):
        general = {"", "no-fence", "never-waited", "fence-before-command", "older-fence", "server-wait", "timed-out"}
        for cause in set(table("causes.def")) - {"older-fence"}:
            statuses = [self.suppress(f"*:site:cause=older-fence{more}", self.journal().race(cause=cause)).returncode
                        for more in ("", ";callers=")]
            seen_otherwise = cause in ("skipped-wait", "late-wait")  # the same mistake, in another run
            self.assertEqual(statuses, [66 if cause in general else 0, 0 if seen_otherwise else 66], cause)

    def test_access_may_name_a_frame_that_is_folded(self):
        journal = self.journal().race(access=[Sample(self.folder / "libsanitizer")["fill_other"], "fill"])
        for function, status in ("fill_sparks", 0), ("fill_particles", 0), ("main", 66):
            self.assertEqual(self.suppress(f"*:site:access={function}@ring.c", journal).returncode, status)

    def gaps(self) -> Journal:
        return (self.journal().gap("readback", buffer_name=3, label="picks", call="glReadPixels")
                .gap("readback", "inlined", "create_other", buffer_name=4, call="glGetTexImage").unchecked("bindless"))

    def test_gaps_one_by_one(self):
        lines = ["unchecked:readback:picks", "unchecked : read* : glGetTexImage", "unchecked:bindless:*"]
        for count, left in enumerate([{"bindless": 0, "readback": 2}, {"bindless": 0, "readback": 1}, {"bindless": 0}, {}]):
            result = self.suppress("\n".join(["*:*", *lines[:count]]), self.gaps(), "--fail-on-unchecked")
            self.assertEqual({gap["reason"]: len(gap["places"]) for gap in result.coverage["unchecked"]}, left)
            self.assertEqual(result.returncode, 66 if left else 0)
            self.assertEqual([line["rule"] for line in result.report["unused_suppressions"]], ["*"])
        self.assertIn("3 unchecked places suppressed", result.stderr)

    def test_generated_gaps_hide_no_other(self):
        self.assertNotIn("unchecked:", self.generate(self.gaps()))
        text = self.render(self.gaps(), "gen-suppressions", "--fail-on-unchecked")
        self.assertEqual(self.suppress(text, self.gaps(), "--fail-on-unchecked").returncode, 0)
        more = self.gaps().gap("readback", "draw_again", buffer_name=3, label="picks", call="glReadPixels")
        self.assertEqual(self.suppress(text, more, "--fail-on-unchecked").returncode, 66)

    def test_stored_file_still_works(self):
        journal = self.journal().race().invalid_call().race("unfenced-reuse").finding("fence-leak", access=["fence"])
        result = self.suppress((HERE / "fixtures/known.supp").read_bytes(), journal)
        self.assertEqual((result.report["suppressed"], result.report["unused_suppressions"]), (4, []))
