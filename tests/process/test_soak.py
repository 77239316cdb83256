"""A busy, correct program must neither hang, crash, be accused nor grow. `make soak` is the long form."""
import os
import statistics
import unittest

import support

SECONDS = int(os.environ.get("SOAK_SECONDS", "0"))
# What the last quarter of the rounds may hold beyond the second, in the order that soak.c prints them.
ALLOWANCES = {"resident KiB": 4096, "KiB of addresses": 49152, "memory areas": 64}


class Soak(unittest.TestCase):
    def test_threads_signals_and_context_churn(self):
        # With an arena for each thread, malloc's own address space would come and go in steps of 64 MiB.
        result = support.glsan(support.BUILD / "tests/process/soak", "soak", "ok", timeout=SECONDS + 300,
                               options=os.environ.get("SOAK_OPTIONS", "").split(),
                               env={"SOAK_ROUNDS": "40", "MALLOC_ARENA_MAX": "1"})
        self.assertEqual((result.returncode, result.findings), (0, []), result.stdout[-300:] + result.stderr)
        rounds = [line.split()[1:] for line in result.stdout.splitlines() if line.startswith("holds")]
        self.assertEqual(result.coverage["contexts"], 1 + 3 * len(rounds))
        quarter = len(rounds) // 4
        for column, (what, allowance) in enumerate(ALLOWANCES.items()):
            early, late = (statistics.median(int(row[column]) for row in part)
                           for part in (rounds[quarter:2 * quarter], rounds[-quarter:]))
            if SECONDS:
                print(f"{what}: {early:.0f}, then {late:.0f}, in {len(rounds)} rounds")
            with self.subTest(what):
                self.assertLessEqual(late - early, allowance)
