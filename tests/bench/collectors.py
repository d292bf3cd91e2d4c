"""The generational engine beside the stock collector, measured by `gcdump compare`."""

from __future__ import annotations

import tempfile
from typing import Any

from harness import build, report
from heaps import Heaps
from measure import duration, megabytes, row, table

FLAVOURS = ["workstation", "background", "server"]
# 16 MiB, as both the least and the most.
SAME_GEN0 = {"DOTNET_GCgen0size": "1000000", "DOTNET_GCGen0MaxBudget": "1000000"}
RUNS = 3


def judged_cell(ours: float, stock: float, texts: tuple[str, str], most: float | None) -> str:
    ratio = ours / stock if stock else float("inf")
    text = f"{texts[0]} / {texts[1]} = {ratio:.2f}"
    return f"**{text}**" if most is not None and ratio > most else text


def compare(name: str, *command: object, most_pause: float | None = None, **options: Any) -> None:
    choices = ["--engine", "stock", "--engine", "generational", *(f"--flavour={each}" for each in FLAVOURS)]
    result = report("compare", *choices, "--runs", RUNS, "--", "dotnet", *command, **options)
    assert not result["warnings"], result["warnings"]
    runs = {(each["engine"], each["flavour"]): each for each in result["runs"]}
    for flavour in FLAVOURS:
        cells = []
        for key, most in [
            ("wall_ms", 1.1),
            ("pause_total_ms", most_pause),
            ("pause_max_ms", None),
            ("resident_bytes", 1.5),
        ]:
            ours, stock = runs["generational", flavour][key], runs["stock", flavour][key]
            show = (
                megabytes if key == "resident_bytes" else lambda milliseconds: duration(milliseconds / 1000)
            )
            cells.append(judged_cell(ours, stock, (show(ours), show(stock)), most))
        row(name, flavour, *cells)


def engines(heaps: Heaps) -> None:
    """the generational engine beside the stock collector, on five workloads"""
    workloads, scale = build("tests/programs/Workloads"), heaps.scaled(1000) / 1000
    table(
        "Generational / stock; a missed target is bold",
        "Workload",
        "Flavour",
        "Wall time (target 1.1)",
        "Total pause (0.5 on the growing cache)",
        "Longest pause",
        "Peak resident (1.5)",
    )
    compare("Short-lived garbage", workloads, "garbage", scale)
    compare("Growing cache", workloads, "cache", scale, most_pause=0.5)
    compare("Growing cache, gen0 of 16 MiB", workloads, "cache", scale, most_pause=0.5, env=SAME_GEN0)
    compare("LOH churn", workloads, "loh", scale / 2)
    compare("Cache with eviction", workloads, "eviction", scale / 4)
    with tempfile.TemporaryFile("w+") as steps:
        print("\n" * heaps.scaled(200), end="", file=steps, flush=True)
        compare("Web service", build("samples/Web"), "--fixed", stdin=steps)
