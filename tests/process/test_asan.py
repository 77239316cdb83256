"""Beside AddressSanitizer, what that reports alone is still reported by one of the two."""
import sys

import support

sys.path.append(str(support.ROOT / "tests/twins"))
import judge

ENV = {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"}


def check(test, case, options):
    test.assertIn("ERROR: AddressSanitizer", case.bare("bug", ENV).stderr)
    result = case.checked("bug", *options, env=ENV)
    test.assertTrue("ERROR: AddressSanitizer" in result.stderr or result.findings, result.stderr)
    test.assertNotEqual(result.returncode, 0)
    result = case.checked("ok", *options, env=ENV)
    test.assertEqual((result.returncode, result.findings), (0, []), result.stderr)


CASES = list(judge.list_cases(support.BUILD / "tests/process/asan").values())
Default = judge.test_class("Default", CASES, check, options=[])
Thorough = judge.test_class("Thorough", CASES, check, options=["--thorough"])
