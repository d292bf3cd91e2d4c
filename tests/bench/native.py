"""What native memory costs: in a snapshot, and in the samples of malloc between snapshots.

$GCDUMP_EARLIER_BUILD names the build folder of a version to compare snapshots with.
"""

from __future__ import annotations

import contextlib
import os
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

from harness import GCDUMP, Program, build, run
from heaps import Heaps
from measure import duration, judge, row, target_table
from overhead import compare

COLLECTS = 41


def pause_and_time(tool: Path, program: Program, file: Path) -> tuple[float, float]:
    start = time.perf_counter()
    printed = run(tool, "collect", "-p", program.pid, "-o", file, timeout=None).stdout
    return float(re.findall(r"paused for ([\d.]+) ms", printed)[0]) / 1000, time.perf_counter() - start


def snapshots(title: str, steps: list[str]) -> None:
    """The versions take turns in random order, so that a change in the machine's load meets both."""
    earlier = os.environ.get("GCDUMP_EARLIER_BUILD")
    tools = [GCDUMP, *([Path(earlier, "bin/gcdump")] if earlier else [])]
    with contextlib.ExitStack() as stack:
        file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "a.dump")
        programs = []
        for tool in tools:
            launcher = [tool, "run", "--", "dotnet"]
            programs.append(
                stack.enter_context(
                    Program(build("tests/programs/Native"), recorder=False, launcher=launcher)
                )
            )
            for step in steps:
                programs[-1].step(step)
        taken: list[list[tuple[float, float]]] = [[] for _ in tools]
        for _ in range(COLLECTS):
            for turn in random.sample(range(len(tools)), len(tools)):
                taken[turn].append(pause_and_time(tools[turn], programs[turn], file))

    for index, (name, target) in enumerate([("pause", 1 / 5), ("time to collect", 1 / 3)]):
        ours, *others = (statistics.median(costs[index] for costs in version) for version in taken)
        if others:
            change = ours / others[0] - 1
            beside = f"earlier: {duration(others[0])}"
            judge(
                f"{title}: {name}",
                duration(ours),
                beside,
                f"{change:+.0%}",
                f"at most {target:.0%}",
                change <= target,
            )
        else:
            row(f"{title}: {name}", duration(ours), "", "", "", "")


def native(heaps: Heaps) -> None:
    """snapshots of a million chunks of malloc, and the recorder's cost to a service that calls it a lot"""

    def serve(program: Program) -> int:
        program.step(f"serve {heaps.scaled(12_000)}")
        return 1

    chunks = heaps.scaled(1_000_000)
    target_table("Native memory")
    snapshots(f"{chunks:,} chunks, an owner for each", [f"hold {chunks}"])
    snapshots(f"The same among {5 * chunks:,} objects", [f"hold {chunks}", f"pad {4 * chunks}"])
    compare(
        "Malloc-heavy service",
        lambda recorder: Program(build("tests/programs/Native"), recorder=recorder),
        serve,
    )
