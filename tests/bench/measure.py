"""Times commands, and prints the results as Markdown tables."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import GCDUMP, run

MB = 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def megabytes(size: float) -> str:
    return f"{size / MB:,.{0 if size >= 10 * MB else 1}f} MB"


@dataclass(frozen=True)
class Cost:
    """The wall time of a command, and its peak resident bytes."""

    seconds: float
    memory: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {megabytes(self.memory)}"


def measure(*command: object) -> Cost:
    """Runs a command once. GNU time reads its memory, since a child of Python starts out with Python's."""
    with tempfile.NamedTemporaryFile("r") as usage:
        wrapped = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        # With a time limit, Python would poll for the exit and blur short runs.
        run(*wrapped, stdout=subprocess.DEVNULL, timeout=None)
        return Cost(time.perf_counter() - start, int(usage.read()) * 1024)


def typical(runs: int, sample: Callable[[], Cost]) -> Cost:
    """The median time and the highest memory of several runs."""
    costs = [sample() for _ in range(runs)]
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.memory for cost in costs))


def cold(*arguments: object, runs: int = 3) -> Cost:
    """A gcdump command that finds the index cache empty, and fills it."""

    def sample() -> Cost:
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "gcdump"), ignore_errors=True)
        return measure(GCDUMP, *arguments)

    return typical(runs, sample)


def warm(*arguments: object, runs: int = 5) -> Cost:
    """A gcdump command that has run before."""
    measure(GCDUMP, *arguments)
    return typical(runs, lambda: measure(GCDUMP, *arguments))


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def target_table(title: str) -> None:
    table(title, "Measure", "gcdump", "Beside", "Result", "Target", "Met")


def judge(name: str, ours: object, beside: object, result: str, target: str, is_met: bool) -> None:
    row(name, ours, beside, result, target, "yes" if is_met else "**no**")


def faster(name: str, ours: Cost, peer_name: str, peer: Cost, target: int) -> None:
    """A row whose target is to be that many times faster than the peer."""
    ratio = peer.seconds / ours.seconds
    judge(name, ours, f"{peer_name}: {peer}", f"{ratio:.1f}x faster", f"{target}x", ratio >= target)


def fraction(
    name: str, ours: float, peer_name: str, peer: float, target: int, unit: Callable[[float], str]
) -> None:
    """A row whose target is at most that fraction of the peer's figure."""
    ratio = peer / ours
    goal = f"1/{target}" if target > 1 else "no more"
    judge(name, unit(ours), f"{peer_name}: {unit(peer)}", f"1/{ratio:.1f}", goal, ratio >= target)
