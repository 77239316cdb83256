"""glsan's invalid-call verdicts against glGetError, call by call, on random_calls.py's programs."""
import re

import judge
import support

SOURCE = (judge.FOLDER / "random_calls.c").read_text().splitlines()


def errors_in(result: support.Run) -> dict[int, int]:
    return {int(line): int(error, 16) for line, error in re.findall(r"^step (\d+) (\w+)$", result.stdout, re.M)}


def compare(test: judge.TwinTest, case: judge.Case):
    bare, result = case.bare("ok"), case.checked("ok")
    test.assertEqual(bare.returncode, 0, bare.stderr)
    errors = errors_in(result)
    # Whether a deleted GLsync has come to name a newer fence is up to malloc.
    changed = [line for line, error in errors_in(bare).items()
               if errors.get(line) != error and "syncs[" not in SOURCE[line - 1]]
    test.assertEqual(changed, [], "glGetError differs from the bare run on these lines")
    test.assertTrue(0.2 < sum(map(bool, errors.values())) / len(errors) < 0.8, "too few valid or invalid calls")
    verdicts = {}
    for finding in result.findings:
        test.assertEqual(finding["count"], 1)
        line = finding["stacks"]["access"][0]["line"]
        test.assertNotIn(line, verdicts, "one call gave two findings")
        verdicts[line] = finding["rule"]
    disagreements = [f"line {line}: {SOURCE[line - 1].strip()} raises {error:#x}; glsan says {verdicts.get(line)}"
                     for line, error in errors.items()
                     if bool(error) != (line in verdicts)]
    test.assertFalse(disagreements, "\n".join(["", *disagreements]))
    test.assertEqual(result.returncode, support.EXIT_FINDINGS)


RandomCalls = judge.test_class("RandomCalls", judge.list_cases(judge.FOLDER / "random_calls").values(), compare)
