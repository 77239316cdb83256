"""Cases that are judged by more than their findings: halting, debuggers, sanitizers and shortages."""
import re
import shutil
import unittest

import judge
import support

CASES = judge.list_cases()


def same_as_bare(test: judge.TwinTest, case: judge.Case):
    bare, result = case.bare("ok"), case.checked("ok", "--fail-on", "never")
    test.assertEqual(bare.returncode, 0, bare.stdout[-300:] + bare.stderr)
    test.check(result.returncode == 0, f"exit {result.returncode} after {result.stdout[-200:]}", result)
    test.assertEqual(result.stdout, bare.stdout)


Extremes = judge.test_class("Extremes", [case for case in CASES.values() if case.file.endswith("extremes.c")],
                            same_as_bare)

ASAN_CASES = judge.list_cases(judge.FOLDER / "twins_asan")
AddressSanitizer = judge.test_class(
    "AddressSanitizer", [ASAN_CASES[name] for name in ("race_has_all_stacks", "append_within_page",
                                                       "same_values_rewritten")],
    env={"ASAN_OPTIONS": "detect_leaks=0"})


class Halting(unittest.TestCase):
    def test_stops_at_the_first_error(self):
        for name in ("ring_never_waits", "ring_without_traps", "draw_arrays", "coherent_alone", "store_after_unmap",
                     "handler_installed_first", "thread_blocks_all_signals"):
            with self.subTest(name):
                result = CASES[name].checked("bug", "--halt-on-error")
                self.assertEqual(result.returncode, support.EXIT_FINDINGS, result.stderr)
                self.assertNotIn("checksum", result.stdout)
                self.assertEqual([(each["rule"], each["count"]) for each in result.findings], [(CASES[name].rule, 1)])

    def test_goes_on_without_an_error(self):
        for name, twin in (("ring_never_waits", "ok"), ("egl_wait_client", "bug")):
            result = CASES[name].checked(twin, "--halt-on-error")
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn("checksum", result.stdout)


@unittest.skipUnless(shutil.which("gdb"), "needs gdb")
class Debugger(unittest.TestCase):
    def debug(self, name: str, twin: str, *commands: str) -> str:
        script = [word for command in commands for word in ("-ex", command)]
        return support.glsan("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *script, "--args",
                             judge.TWINS, name, twin, options=["--halt-on-error"]).stdout

    def test_correct_programs_never_stop(self):
        for name in ("ring_never_waits", "readback_ring", "fragments_write_mapped_memory"):
            output = self.debug(name, "ok", "run")
            self.assertIn("exited normally", output)
            self.assertNotIn("received signal", output)

    def test_stops_at_the_guilty_store(self):
        output = self.debug("no_fence_at_all", "bug", "run", "backtrace")
        self.assertRegex(output, r"#0 .*\bscribble .*\n#1 .*\bno_fence_at_all ")

    def test_stops_inside_an_invalid_call(self):
        self.assertRegex(self.debug("coherent_alone", "bug", "run", "backtrace"), r"#\d+ .*\bcoherent_alone ")


class Streaming(unittest.TestCase):
    def test_a_racing_ring_streams_as_much_as_a_correct_one(self):
        for twin in "ok", "bug":
            (row,) = CASES["ring_never_waits"].checked(twin).report["streams"]
            self.assertEqual(row["bytes_per_frame"], 16384, twin)


class Shortages(unittest.TestCase):
    def test_failed_allocation_is_no_clean_pass(self):
        result = CASES["address_space_runs_out"].checked("bug")
        self.assertIn("checksum", result.stdout, result.stderr)
        self.assertIn(result.returncode, (support.EXIT_FINDINGS, support.EXIT_INTERNAL), result.stderr)
        self.assertTrue(result.rules == ["write-in-flight"] or "out-of-memory" in result.unchecked, result.stderr)

    def test_failed_allocation_accuses_no_correct_program(self):
        case = CASES["address_space_runs_out"]
        result = case.checked("ok")
        self.assertEqual((result.stdout, result.findings), (case.bare("ok").stdout, []))

    def test_fail_on_unchecked(self):
        for twin, status in (("ok", 0), ("bug", support.EXIT_FINDINGS)):
            self.assertEqual(CASES["partial_persistent_map"].checked(twin, "--fail-on-unchecked").returncode, status)


class Drivers(unittest.TestCase):
    def test_read_bit_is_added_only_where_reads_may_be_slow(self):
        case = CASES["storage_flags_forwarded"]
        if "llvmpipe" not in case.bare("ok").stdout:
            self.skipTest("needs llvmpipe")
        for env, line in (({}, r"llvmpipe.*: 0xc2"), ({"GALLIUM_NOOP": "1"}, r"NOOP: 0xc3")):
            self.assertRegex(case.checked("ok", env=env).stdout, line)

    def test_runs_repeat(self):
        for name in ("ring_never_waits", "append_within_page", "shader_indexed_ring"):
            runs = {tuple((each["fingerprint"], each["count"], each["offset"], each["length"])
                          for each in CASES[name].checked("bug").findings) for _ in range(4)}
            self.assertEqual(len(runs), 1, runs)


class Completeness(unittest.TestCase):
    """A new rule, cause or coverage gap needs a twin."""

    def names_in(self, table: str) -> set[str]:
        return set(re.findall(r'^\w+\(\w+, "([^"]+)"', (support.ROOT / "reports/record" / table).read_text(), re.MULTILINE))

    def test_every_rule(self):
        self.assertEqual(self.names_in("rules.def") - {case.rule for case in CASES.values()}, set())

    def test_every_cause(self):
        source = (support.ROOT / "tests/twins/cases/rings.c").read_text()
        diagnoses = (support.ROOT / "tests/reports/test_diagnoses.py").read_text()
        self.assertEqual(self.names_in("causes.def"), {*re.findall(r'expect\("cause", "(.*)"\)', source),
                                                       *re.findall(r'check_causes\("([a-z-]*)"', diagnoses)})

    def test_every_gap(self):
        without_twins = {"out-of-memory", "too-many-findings", "32-bit"}
        without_twins |= {"bypassed", "unknown-entry-point"}  # in tests/process
        self.assertEqual(self.names_in("unchecked.def") - {case.lists for case in CASES.values()}, without_twins)
