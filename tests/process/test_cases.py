"""Signals, children, exits, shortages, unknown functions and frames: the cases of cases.c."""
import sys

import support

sys.path.append(str(support.ROOT / "tests/twins"))
import judge

CASES = judge.list_cases(support.BUILD / "tests/process/cases")
Pairs = judge.test_class("Pairs", [case for case in CASES.values() if case.rule or case.lists])


class UnknownFunctions(judge.TwinTest):
    def test_only_the_one_that_was_called_is_named(self):
        result = CASES["unknown_function_is_listed_when_called"].checked("bug")
        self.assertIn("glEnableNEWER", result.stderr)
        self.assertNotIn("glNeverCalled", result.stderr)


class ManyFindings(judge.TwinTest):
    def test_none_is_dropped(self):
        result = CASES["more_findings_than_are_counted"].checked("bug")
        self.assertEqual(len({finding["buffer"]["label"] for finding in result.findings}), 16500)
        self.assertIn("too-many-findings", result.unchecked)


class OutOfMemory(judge.TwinTest):
    def check_survives(self, name):
        result = CASES[name].checked("ok")
        self.assertEqual((result.returncode, result.findings), (support.EXIT_INTERNAL, []), result.stderr)
        self.assertIn("out-of-memory", result.unchecked)
        self.assertIn("survived\nstored xx\nchecksum", result.stdout)

    def test_an_open_map_still_reaches_its_buffer(self):
        self.check_survives("memory_runs_out_under_an_open_map")

    def test_even_from_a_later_context(self):
        self.check_survives("memory_runs_out_before_a_new_context")
