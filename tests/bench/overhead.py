"""What the recorder costs between snapshots.

A shared machine's speed drifts by far more than 5%, so the variants run at the same moment and are compared by CPU
time. A second plain process shows the noise that remains.
"""

from __future__ import annotations

import contextlib
import os
import re
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Program, build, run
from heaps import Heaps, start_heap
from measure import judge, row, target_table

ROUNDS = 9


def cpu_seconds(program: Program) -> float:
    user, system = Path(f"/proc/{program.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def compare(title: str, start: Callable[[bool], Program], work: Callable[[Program], int]) -> None:
    """`start` takes whether to record. `work` has a program do some, and returns how much it did."""

    def cost(program: Program) -> float:
        before = cpu_seconds(program)
        amount = work(program)
        return max(cpu_seconds(program) - before, 0.01) / amount

    with contextlib.ExitStack() as stack:
        programs = [stack.enter_context(start(recorder)) for recorder in (False, False, True, True)]
        pool = stack.enter_context(ThreadPoolExecutor(len(programs)))
        list(pool.map(work, programs * 2))
        programs[-1].collect(Path(stack.enter_context(tempfile.TemporaryDirectory()), "a.dump"))
        rounds = [list(pool.map(cost, programs)) for _ in range(ROUNDS)]

    for index, name in enumerate(["no recorder again", "recorded", "recorded, after a snapshot"], 1):
        changes = [costs[index] / costs[0] - 1 for costs in rounds]
        change = statistics.median(changes)
        cells = (
            f"{title}: {name}",
            f"{min(changes):+.1%} to {max(changes):+.1%}",
            "no recorder",
            f"{change:+.1%}",
        )
        if index == 1:
            row(*cells, "", "")
        else:
            judge(*cells, "at most 5%", change <= 0.05)


def overhead(heaps: Heaps) -> None:
    """the recorder's cost to a GC-bound program, and to an ASP.NET Core service under load"""

    def churn(program: Program) -> int:
        program.step(f"churn {heaps.scaled(40)}")
        return 1

    def load(program: Program) -> int:
        (url,) = re.findall(r"http://127\.0\.0\.1:\S+", program.stderr)
        output = run("wrk", "--threads", 1, "--connections", 16, "--duration", heaps.scaled(4), url).stdout
        return int(re.findall(r"(\d+) requests in", output)[0])

    target_table("The recorder's cost between snapshots, in CPU time")
    compare("GC-bound program", lambda recorder: start_heap("shop", 50_000, recorder), churn)
    compare("Web service", lambda recorder: Program(build("samples/Web"), "--fixed", recorder=recorder), load)
