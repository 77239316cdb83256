"""Symbolizing, merging, fingerprints and the live text."""
import dataclasses
import os
import pty
import subprocess

from journals import Frame, Journal, ReportTest, Sample, output
from support import PROGRAM, glsan


class Symbols(ReportTest):
    def frames(self, *frames: Frame, **arguments) -> list[tuple]:
        [finding] = self.check(self.journal().race(access=frames), cwd=self.folder, **arguments).findings
        return [(frame["function"], frame["file"], frame["line"]) for frame in finding["stacks"]["access"]]

    def strip(self, sample: Sample):
        output("objcopy", "--only-keep-debug", sample.path, self.folder / "ring.dbg")
        output("strip", sample.path)

    def test_inlined_frames_from_each_kind_of_build(self):
        for compiler, *flags in [("cc", "-O0"), ("cc", "-O2", "-no-pie"), ("cc", "-O2", "-gdwarf-4"),
                                 ("cc", "-O1", "-shared", "-fPIC", "-gz"), ("cc", "-O1", "-gsplit-dwarf"),
                                 ("cc", "-O2", f"-ffile-prefix-map={self.folder}=."), ("clang", "-O1")]:
            with self.subTest(compiler=compiler, flags=flags):
                sample = Sample(self.folder, flags=flags, compiler=compiler)
                self.assertEqual(self.frames(sample["inlined"]), [("draw_inner", "ring.c", sample.marks["inlined"]),
                                                                  ("render_frame", "ring.c", sample.marks["inliner"])])

    def test_cpp_names_are_demangled(self):
        for compiler in "g++", "clang++":
            sample = Sample(self.folder, "shapes.cpp", ["-O0"], compiler)
            names = [name for name, _, _ in self.frames(sample["method"], sample["hidden"])]
            self.assertEqual(names[0], "engine::Ring<float>::fill(float const*, int)")
            self.assertRegex(names[1], r"^engine::\(anonymous namespace\)::upload")
            self.assertEqual(names[2], "engine::render()")

    def test_symbol_table_alone(self):
        sample = Sample(self.folder)
        output("strip", "--strip-debug", sample.path)
        self.assertEqual(self.frames(sample["fill"]), [("fill_particles", "", 0)])

    def test_stripped_program_gives_module_and_offset(self):
        sample = Sample(self.folder)
        self.strip(sample)
        result = self.check(Journal(sample).race())
        address = sample["fill"].address
        self.assertEqual(result.findings[0]["stacks"]["access"][0],
                         {"function": "", "file": "", "line": 0, "module": "ring", "offset": address})
        self.assertIn(f"#0 ring+{address:#x}\n", result.stderr)

    def test_debuglink(self):
        sample = Sample(self.folder)
        self.strip(sample)
        output("objcopy", f"--add-gnu-debuglink={self.folder}/ring.dbg", sample.path)
        self.assertEqual(self.frames(sample["fill"]), [("fill_particles", "ring.c", sample.marks["fill"])])

    def test_debuginfod_only_on_request(self):
        if "libdebuginfod.so" not in output("/sbin/ldconfig", "-p"):
            self.skipTest("needs libdebuginfod1")
        sample = Sample(self.folder)
        self.strip(sample)
        server = self.folder / "server/buildid" / sample.build_id
        server.mkdir(parents=True)
        (self.folder / "ring.dbg").rename(server / "debuginfo")
        env = {"DEBUGINFOD_URLS": (self.folder / "server").as_uri(), "DEBUGINFOD_CACHE_PATH": f"{self.folder}/cache"}
        self.assertEqual(self.frames(sample["fill"], env=env), [("", "", 0)])
        self.assertEqual(self.frames(sample["fill"], env=env | {"GLSAN_OPTIONS": "debuginfod"})[0][0], "fill_particles")

    def test_module_overwritten_during_the_run(self):
        sample, log = Sample(self.folder), self.folder / "log"
        process = self.start("--log", log, *Journal(sample).race().step("await", "").race(gpu_use=["inlined"]).command())
        self.eventually(lambda: log.exists() and "why:" in log.read_text())
        sample.path.write_bytes(b"")
        process.communicate("\n")
        self.assertEqual(process.returncode, 66)
        self.assertIn(f"used: ring+{sample['inlined'].address:#x}", log.read_text())

    def test_rebuilt_missing_and_odd_modules_name_no_line(self):
        os.mkfifo(self.folder / "pipe")
        good = self.sample["fill"]
        for change in [{"build_id": "00" * 20}, {"path": "/none"}, {"path": ""}, {"path": f"{self.folder}/pipe"},
                       {"path": str(self.sample.source)}, {"address": 1 << 60}]:
            with self.subTest(change):
                self.assertEqual(self.frames(dataclasses.replace(good, **change)), [("", "", 0)])


class Merging(ReportTest):
    def test_processes_merge_and_keep_their_command_lines(self):
        journals = [self.journal("test", "a b").race(count=2, access=[]), self.journal("test", "it's").race(count=3),
                    self.journal("test", "a b").race(), self.journal("other").invalid_call()]
        result = glsan("sh", "-c", " & ".join(journal.shell() for journal in journals) + "; wait")
        [race] = [finding for finding in result.findings if finding["rule"] == "write-in-flight"]
        self.assertEqual((race["count"], race["processes"], len(result.findings)), (6, 3, 2))
        self.assertEqual(sorted(race["commands"]), ["test 'a b'", r"test 'it'\''s'"])
        self.assertEqual(race["stacks"]["access"][0]["function"], "fill_particles")
        self.assertEqual((result.coverage["processes"], result.coverage["contexts"]), (4, 4))
        self.assertIn("process: other\n", result.stderr)

    def test_one_line_in_two_programs_is_one_finding(self):
        first = Sample(self.folder, flags=["-O0"])
        first.path = first.path.rename(self.folder / "first")
        second = Sample(self.folder, flags=["-O1"])
        result = glsan("sh", "-c", f"{Journal(first).race().shell()}; {Journal(second).race().shell()}")
        self.assertEqual([finding["count"] for finding in result.findings], [2])

    def counts(self, journal: Journal) -> list[int]:
        findings = self.check(journal).findings
        self.assertEqual(len({finding["fingerprint"] for finding in findings}), len(findings))
        return [finding["count"] for finding in findings]

    WHOLE = {"gpu_use": ["draw", "wait", "main"], "creation": ["create", "wait", "main"], "label": "ring 1 at 0x5f",
             "access": ["fill", "wait", "main"], "shader": "line 1"}

    def test_what_tells_findings_apart(self):
        for other in [{"gpu_use": ["draw_again"]}, {"gpu_use": ["draw", "fence", "main"]}, {"label": "sparks"},
                      {"creation": ["create_other"]}, {"creation": ["create", "wait", "fill"]}, {"label": ""},
                      {"access": ["fill_other"]}, {"access": ["fill", "fence", "main"]}, {"cause": "no-fence"},
                      {"shader": "line 2"}, {"rule": "unfenced-reuse"}]:
            self.assertEqual(self.counts(self.journal().race(**self.WHOLE).race(**self.WHOLE | other)), [1, 1], other)
        calls = self.journal().invalid_call(access=["draw", "wait"]).invalid_call(access=["draw", "fence"])
        self.assertEqual(self.counts(calls), [1, 1])

    def test_what_does_not(self):
        for other in [{"gpu_use": ["draw"], "creation": ["create"]}, {"label": "ring 22 at 0x7fe0", "buffer_name": 7},
                      {"access": []}, {"access": ["fill_other"], "access_exact": 0}, {"shader": ""},
                      {"gpu_use": ["draw", "draw_again", "draw_again", "wait", "main"]}]:  # recursion
            for first, second in (self.WHOLE, self.WHOLE | other), (self.WHOLE | other, self.WHOLE):
                self.assertEqual(self.counts(self.journal().race(**first).race(**second)), [2], other)
        self.assertEqual(self.counts(self.journal().race(access=["draw"]).race(access=["draw_again"])), [2])
        self.assertEqual(self.counts(self.journal().invalid_call().invalid_call(creation=["main"], label="b")), [2])

    def test_short_stack_does_not_join_two_mistakes(self):
        journal = self.journal().race().race(gpu_use=["draw", "wait"]).race(gpu_use=["draw", "fence"])
        self.assertEqual(sorted(self.counts(journal)), [1, 2])

    def test_sibling_leaves_other_fingerprints_alone(self):
        def prints(journal: Journal) -> set[str]:
            return {finding["fingerprint"] for finding in self.check(journal.race(gpu_use=["draw_again"])).findings}

        self.assertLess(prints(self.journal().race()), prints(self.journal().race().race(label="sparks")))

    def test_finding_that_learns_its_callers_is_printed_once(self):
        journal, log = self.journal().race(id=0).step("await", "").race(id=0, gpu_use=["draw", "main"]), self.folder / "log"
        process = self.start("--log", log, *journal.command())
        self.eventually(lambda: log.exists() and "why:" in log.read_text())
        process.communicate("\n")
        self.assertEqual(log.read_text().count("write-in-flight"), 1)

    def test_findings_that_part_are_both_printed(self):
        journal, log = self.journal().race(id=0).race(id=1).step("await", ""), self.folder / "log"
        journal.race(id=0, gpu_use=["draw", "wait"]).race(id=1, gpu_use=["draw", "fence"])
        process = self.start("--log", log, *journal.command())
        self.eventually(lambda: log.exists() and "why:" in log.read_text())
        process.communicate("\n")
        self.assertEqual(log.read_text().count("error: write-in-flight"), 2)

    def test_one_cause_is_told_once(self):
        journal = self.journal().race(label="a").invalid_call().race(label="b", gpu_use=["draw_again"], count=3)
        result = self.check(journal.race(label="c", wait=["main"]))
        first = result.findings[0]
        self.assertEqual([finding["group"] == first["fingerprint"] for finding in result.findings],
                         [True, False, True, False])
        self.assertIn(f"""\
  same cause: error: write-in-flight: buffer 2 "b", bytes 0..16383 (3 times)
    written: fill_particles  src/ring.c:18, from main  src/ring.c:46
    used: draw_particles  src/ring.c:29
""", result.stderr.partition("coherent-without")[0])
        self.assertEqual(result.stderr.count("why:"), 3)
        self.assertIn("4 errors, 0 warnings, from 3 causes;", result.stderr)

    def test_later_record_replaces_the_earlier(self):
        result = self.check(self.journal().race(id=5, length=1, creation=[]).race(id=5, length=64, count=7))
        self.assertEqual([(finding["length"], finding["count"]) for finding in result.findings], [(64, 7)])
        self.assertEqual(result.stderr.count("glsan: error"), 1)

    def test_fingerprints_survive_rebuilds_shifts_and_order(self):
        def prints(sample: Sample, marks: list[str], **fields) -> dict[str, str]:
            journal = Journal(sample)
            for mark in marks:
                journal.race(gpu_use=[mark], role=mark, **fields)
            return {finding["role"]: finding["fingerprint"] for finding in self.check(journal).findings}

        moved = Sample(self.folder, flags=["-O2"], edit=lambda text: "int pad;\n" * 70 + text.replace(";", ";;").replace("{\n", "{\n\n\n"))
        marks = ["draw", "draw_again", "inlined"]
        self.assertEqual(prints(self.sample, marks), prints(moved, marks[::-1], access=[], buffer_name=9))


class Text(ReportTest):
    def test_finding_reads_as_documented(self):
        line = {mark: f"src/ring.c:{number}" for mark, number in self.sample.marks.items()}
        journal = self.journal().race(count=9).step("totals", {"gpu_commands": 12, "mappings": 1, "fences": 12,
                                                               "mapped_commands": 12, "indexed_commands": 9,
                                                               "watched_commands": 4})
        self.assertEqual(self.check(journal).stderr, f"""\
glsan: error: write-in-flight: buffer 2 "particles", bytes 0..16383 (9 times)
  written in frame 3, thread "main"
    #0 fill_particles  {line["fill"]}
    #1 main  {line["main"]}
  still in use by glDrawArrays of frame 0, as attribute 0 "position" of vertices 0..1023
    #0 draw_particles  {line["draw"]}
  created: create_ring  {line["create"]}
  why: the fence after that command ({line["fence"]}) was waited on at {line["wait"]}, but the wait timed out \
(GL_TIMEOUT_EXPIRED, or not yet signalled)
  fix: repeat the wait until it returns GL_ALREADY_SIGNALED or GL_CONDITION_SATISFIED
  process: game

glsan: 1 error, 0 warnings; checked 12 GPU commands, 1 mapping and 12 fences in 1 context of 1 process
glsan: looked at: races (12 commands), pointers (1 mapping), shader indices (watched in 4 of 9 commands)
glsan: nothing to check for: bounds and contents, barriers, sharing between contexts
""")

    def test_run_without_mappings_claims_nothing_about_races(self):
        result = self.check(self.journal().step("totals", {"gpu_commands": 5, "buffer_draws": 5}))
        self.assertIn("looked at: bounds and contents (5 draws)\nglsan: nothing to check for: races, pointers", result.stderr)
        self.assertEqual({check["family"]: check["count"] for check in result.coverage["checks"] if check["count"]},
                         {"bounds and contents": 5})

    def test_wrapper_is_shown_with_its_caller(self):
        self.assertIn("  mapped: create_ring  src/ring.c:8, from main  src/ring.c:46\n",
                      self.check(self.journal().race(map=["create", "main"])).stderr)

    def test_system_frames_are_folded(self):
        system = Sample(self.folder / "include/c++/12")
        inner = [system["fill_other"], system["create"]]
        result = self.check(self.journal().race(access=[*inner, "fill", inner[0], "wait", *inner]))
        self.assertRegex(result.stderr, r"#0-1 \(\w+\)\n    #2 fill_particles .*\n    #3 \(\w+\)\n    #4 render_frame .*\n  still")
        self.assertEqual(len(result.findings[0]["stacks"]["access"]), 7)

    def test_folded_template_is_named_without_its_arguments(self):
        system = Sample(self.folder / "include/c++/12", "shapes.cpp", ["-O0"], "g++")
        self.assertIn("    #0 (engine::Ring::fill)\n", self.check(self.journal().race(access=[system["method"], "fill"])).stderr)

    def test_text_is_live_and_later_news_is_short(self):
        journal = self.journal().race(id=0, access=[]).step("await", "")
        for count in range(1, 301):
            journal.race(id=0, count=count)
        log = self.folder / "log"
        process = self.start("--log", log, *journal.command())
        self.eventually(lambda: log.exists() and "the store is not known" in log.read_text())
        process.communicate("\n")
        text = log.read_text()
        self.assertEqual((text.count("why:"), text.count("#0 fill_particles")), (1, 1))
        self.assertRegex(text, r"final counts:\n  write-in-flight: .* \(300 times\)")

    def test_colour_only_on_a_willing_terminal(self):
        for refusal, coloured in ("", True), ("1", False):
            terminal, other_end = pty.openpty()
            subprocess.call([PROGRAM, *self.journal().race().command()], stderr=other_end,
                            env=os.environ | {"TERM": "xterm", "NO_COLOR": refusal})
            self.assertEqual(b"\033[" in os.read(terminal, 4096), coloured)
            os.close(terminal)
            os.close(other_end)
