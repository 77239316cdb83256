"""Irregular streaming programs with one late fault: found by default, named with --thorough, silent without it."""
import dataclasses
import os
import sys

import support

sys.path.append(str(support.ROOT / "tests/twins"))
import judge

CASES = list(judge.list_cases(support.BUILD / "tests/streamer/streamer").values())
SEEDS = range(1, 1 + int(os.environ.get("STREAMER_SEEDS", 1)))
FRAMES = int(os.environ.get("STREAMER_FRAMES", 400))
# With --thorough no budget runs out, so a fault is no harder to find for being late.
THOROUGH_FRAMES = FRAMES // 10


def check(test, case, seed, thorough, busy=False):
    if thorough:
        case = dataclasses.replace(case, options="--thorough")
    elif case.rule != "read-before-complete":
        case = dataclasses.replace(case, writer="")
    test.check_twins(case, {"STREAMER_SEED": str(seed), "STREAMER_BUSY": str(int(busy)),
                            "STREAMER_FRAMES": str(THOROUGH_FRAMES if thorough or busy else FRAMES)})


for seed in SEEDS:
    for mode in ("default", "thorough"):
        name = f"{mode}_{seed}"
        globals()[name] = judge.test_class(name, CASES, check, seed=seed, thorough=mode == "thorough")

busy = judge.test_class("busy", CASES, check, seed=1, thorough=False, busy=True)
