"""The first dump of a process that was started without the recorder, beside dotnet-gcdump and ClrMD."""

from __future__ import annotations

import tempfile
from pathlib import Path

import peers
import runtimes
from harness import GCDUMP, Program, build, gcdump, report
from heaps import USUAL, Heaps, capture
from measure import duration, fraction, judge, target_table

RUNS = 5


def start(version: str, size: int, recorder: bool = False) -> Program:
    assembly = build(
        "tests/programs/Heap", TargetFrameworks="net8.0", TargetFramework="net8.0", LangVersion="latest"
    )
    # Tiered compilation would allocate between the dump and the core.
    env = {"DOTNET_TieredCompilation": "0"}
    return Program(assembly, "shop", size, recorder=recorder, launcher=runtimes.launcher(version), env=env)


def leaks_of(program: Program, folder: Path) -> list[tuple[str, int]]:
    before = program.collect(folder / "a.dump", "--attach")
    program.step("leak")
    findings = report("diff", before, program.collect(folder / "b.dump"))["findings"]
    return [(each["holder"], each["count"]) for each in findings if each["severity"] == "leak"]


def compare(version: str, size: int, folder: Path) -> None:
    name = f".NET {version.partition('.')[0]}"
    with start(version, size) as program:
        attached = leaks_of(program, folder)
        pauses = []
        for _ in range(RUNS):
            gcdump("detach", "-p", program.pid)
            pauses.append(capture(program, folder / "a.dump", [GCDUMP], 1, "--attach").pause)
        program.wait_for_input()
        dump = program.collect(folder / "a.dump")
        gcdump("detach", "-p", program.pid)
        truth = peers.clrmd(program.core(folder / "a.core"))
        peer = capture(program, folder / "peer.gcdump", peers.tool("dotnet-gcdump"), 3)
    fraction(
        f"{name}: pause, attaching included",
        sorted(pauses)[RUNS // 2],
        "dotnet-gcdump",
        peer.pause,
        100,
        duration,
    )

    ours = report(
        "sql", "-e", "SELECT method_table, count + dead_count AS total FROM types WHERE total > 0", dump
    )
    counts = {row["method_table"]: row["total"] for row in ours}
    expected = {int(row["method_table"], 16): row["count"] for row in truth["types"]}
    figures = [f"{sum(each.values()):,} in {len(each)} types" for each in (counts, expected)]
    judge("Objects of each type", figures[0], f"ClrMD: {figures[1]}", "", "equal", counts == expected)

    with start(version, size, recorder=True) as program:
        recorded = leaks_of(program, folder)
    judge("Leaks", attached, f"under `run`: {recorded}", "", "equal", attached == recorded != [])


def attach(heaps: Heaps) -> None:
    """collect --attach on 10 million objects, on each version of .NET"""
    target_table("Attaching")
    for version in (runtimes.NET8, runtimes.NET9, runtimes.NET10):
        with tempfile.TemporaryDirectory() as folder:
            compare(version, heaps.scaled(USUAL), Path(folder))
