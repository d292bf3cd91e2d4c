"""The shell, the manual's SQL recipes and the HTML report, on the usual heap once it is indexed."""

from __future__ import annotations

import re
import time
from pathlib import Path

import peers
from chromium import open_browser
from harness import ROOT, report
from heaps import Heap, Heaps
from measure import MB, duration, faster, judge, measure, megabytes, row, target_table, warm

# Seconds within which an answer feels immediate.
IMMEDIATE = 0.2


def immediate(name: str, *arguments: object) -> None:
    cost = warm(*arguments, runs=3)
    judge(name, cost, "", duration(cost.seconds), duration(IMMEDIATE), cost.seconds <= IMMEDIATE)


def first_address(dump: Path, condition: str) -> str:
    (found,) = report("sql", "-e", f"SELECT address FROM objects WHERE {condition} LIMIT 1", dump)
    return f"{found['address']:x}"


def shell_commands(heap: Heap) -> None:
    dump, deep = heap.dumps.after, heap.dumps.address
    names = {
        "DEEP": deep,
        "SHOP": first_address(dump, "type = 'Heap.Shop'"),
        "ARRAY": first_address(dump, "type = 'Heap.Order[]'"),
        "DELEGATE": first_address(dump, "type = 'System.EventHandler'"),
    }
    for command in [
        "dumpheap -stat",
        "dumpheap -stat -live",
        "dumpheap -stat -dead",
        "dumpheap -stat -gen gen2",
        "dumpheap -type Heap.Shop",
        "dumpheap -min 85000",
        "dumpobj DEEP",
        "dumparray ARRAY",
        "dumpdelegate DELEGATE",
        "gcroot DEEP",
        "gcroot -all DEEP",
        "pathto SHOP DEEP",
        "referrers DEEP",
        "dominators",
        "dominators DEEP",
        "objsize -retained SHOP",
        "gcwhere DEEP",
        "finalizequeue",
        "gchandles -stat",
        "eeheap -gc",
    ]:
        immediate(
            f"`{command}`", "shell", dump, "-c", " ".join(names.get(word, word) for word in command.split())
        )


def traversals(heap: Heap) -> None:
    dumps, cores = heap.dumps, heap.cores
    for name, ours, theirs in [
        ("verifyheap", "verifyheap", "verifyheap"),
        ("objsize DEEP", f"objsize {dumps.address}", f"objsize -stat {cores.address}"),
    ]:
        sos = measure(*peers.sos_command(cores.after, theirs))
        faster(f"`{name}`", warm("shell", dumps.after, "-c", ours, runs=3), "SOS", sos, 20)


def recipes(heap: Heap) -> None:
    manual = (ROOT / "docs/sql.md").read_text().partition("## Recipes")[2]
    for title, query in re.findall(r"([^\n]+):\n\n```sql\n(.*?)```", manual, re.DOTALL):
        dumps = [heap.dumps.before, heap.dumps.after] if re.search(r"\bb\.", query) else [heap.dumps.after]
        immediate(f"SQL: {title.partition('.')[0]}", "sql", "-e", query, *dumps)


def html_report(heap: Heap) -> None:
    page = heap.folder / "diff.html"
    row(
        "`diff --format html`",
        warm("diff", heap.dumps.before, heap.dumps.after, "-o", page, runs=3),
        *[""] * 4,
    )
    size = page.stat().st_size
    judge("The page's size", megabytes(size), "", megabytes(size), "under 5 MB", size < 5 * MB)
    with open_browser() as browser:
        browser.get("about:blank")
        start = time.perf_counter()
        browser.get(page.as_uri())
        browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        seconds = time.perf_counter() - start
    judge("The page drawn in Chromium", duration(seconds), "", duration(seconds), "1 s", seconds <= 1)


def explore(heaps: Heaps) -> None:
    """shell commands, SQL recipes and the HTML report on 10 million objects"""
    target_table(f"Exploring {heaps.usual.describe()}, each command in a new process with a warm cache")
    for part in (shell_commands, traversals, recipes, html_report):
        part(heaps.usual)
