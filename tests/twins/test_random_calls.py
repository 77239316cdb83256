"""glsan's invalid-call verdicts against glGetError, call by call, on random_calls.py's programs."""
import re

import judge
import support

INVALID_VALUE, INVALID_OPERATION = 0x501, 0x502
SOURCE = (judge.FOLDER / "random_calls.c").read_text().splitlines()

# Where Mesa departs from the specification: (call, glsan's rule or None, Mesa's error).
DEVIATIONS = []


def deviates(call: str, rule: str | None, error: int) -> bool:
    return any(re.search(pattern, call) and (rule, error) == tuple(verdicts) for pattern, *verdicts in DEVIATIONS)


def compare(test: judge.TwinTest, case: judge.Case):
    bare, result = case.bare("ok"), case.checked("ok")
    test.assertEqual(bare.returncode, 0, bare.stderr)
    test.assertEqual(result.stdout, bare.stdout)
    errors = {int(line): int(error, 16) for line, error in re.findall(r"^step (\d+) (\w+)$", bare.stdout, re.M)}
    test.assertTrue(0.2 < sum(map(bool, errors.values())) / len(errors) < 0.8, "too few valid or invalid calls")
    verdicts = {}
    for finding in result.findings:
        test.assertEqual(finding["count"], 1)
        line = finding["stacks"]["access"][0]["line"]
        test.assertNotIn(line, verdicts, "one call gave two findings")
        verdicts[line] = finding["rule"]
    disagreements = [f"line {line}: {SOURCE[line - 1].strip()} raises {error:#x}; glsan says {verdicts.get(line)}"
                     for line, error in errors.items()
                     if bool(error) != (line in verdicts) and not deviates(SOURCE[line - 1], verdicts.get(line), error)]
    test.assertFalse(disagreements, "\n".join(["", *disagreements]))
    test.assertEqual(result.returncode, support.EXIT_FINDINGS)


RandomCalls = judge.test_class("RandomCalls", judge.list_cases(judge.FOLDER / "random_calls").values(), compare)
