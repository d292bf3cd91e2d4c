"""Runs tests/programs/Heap and takes the dumps that the benchmarks read."""

from __future__ import annotations

import statistics
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import peers
from harness import GCDUMP, ROOT, Program, build, gcdump, report
from measure import Cost, measure, typical

# The usual heap has this many objects.
USUAL = 10_500_000


def start_heap(shape: str, size: int, recorder: bool) -> Program:
    return Program(build("tests/programs/Heap"), shape, size, recorder=recorder, cwd=ROOT / "samples")


@dataclass(frozen=True)
class Pair:
    """Two dumps of one process, which leaked in between. `address` is of an object deep in the second."""

    before: Path
    after: Path
    address: str


@dataclass(frozen=True)
class Capture:
    """What taking a dump cost. `pause` is in seconds, as the program measured it."""

    cost: Cost
    pause: float
    file: Path


def capture(program: Program, file: Path, command: list[object], runs: int, *options: str) -> Capture:
    pauses = []

    def sample() -> Cost:
        file.unlink(missing_ok=True)
        program.step("watch")
        cost = measure(*command, "collect", "-p", program.pid, "-o", file, "-t", 600, *options)
        pauses.append(float(program.step("pause")[-1]))
        return cost

    return Capture(typical(runs, sample), statistics.median(pauses), file)


class Heap:
    """A heap of one shape and size. Its dumps are taken when first asked for, and deleted along with it."""

    def __init__(self, shape: str, size: int, runs: int = 1) -> None:
        self.shape = shape
        self.size = size
        self._runs = runs
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)

    @cached_property
    def _recorded(self) -> tuple[Pair, Capture]:
        with start_heap(self.shape, self.size, recorder=True) as program:
            before = program.collect(self.folder / "a.dump", "-t", 600)
            program.step("leak")
            address = program.step("address")[-1]
            taken = capture(program, self.folder / "b.dump", [GCDUMP], self._runs)
        return Pair(before, taken.file, address), taken

    @property
    def dumps(self) -> Pair:
        return self._recorded[0]

    @property
    def collect(self) -> Capture:
        return self._recorded[1]

    @cached_property
    def cores(self) -> Pair:
        """Of the same heap in a process without the recorder."""
        with start_heap(self.shape, self.size, recorder=False) as program:
            before = program.core(self.folder / "a.core")
            program.step("leak")
            address = program.step("address")[-1]
            return Pair(before, program.core(self.folder / "b.core"), address)

    @cached_property
    def gcdumps(self) -> Pair:
        """Converted from the .dump files, because dotnet-gcdump cuts large heaps short."""
        pair = Pair(self.folder / "a.gcdump", self.folder / "b.gcdump", self.dumps.address)
        gcdump("convert", self.dumps.before, "-o", pair.before)
        gcdump("convert", self.dumps.after, "-o", pair.after)
        return pair

    @cached_property
    def peer_collect(self) -> Capture:
        with start_heap(self.shape, self.size, recorder=False) as program:
            return capture(program, self.folder / "peer.gcdump", peers.tool("dotnet-gcdump"), self._runs)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The objects and references in the second dump, garbage included."""
        verified = report("verify", self.dumps.after)
        return verified["objects"], verified["references"]

    def describe(self) -> str:
        return "{:,} objects and {:,} references".format(*self.counts)

    def pair(self, kind: str) -> Pair:
        return self.dumps if kind == ".dump" else self.cores if kind == "core" else self.gcdumps


class Heaps:
    """The heaps of one run, at `scale` times their full size. Sections share the usual one."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self.usual = Heap("shop", self.scaled(USUAL), runs=3)

    def scaled(self, size: int) -> int:
        return max(round(size * self._scale), 1)

    def make(self, shape: str, size: int) -> Heap:
        return self.usual if (shape, size) == ("shop", USUAL) else Heap(shape, self.scaled(size))
