"""Every command, on every kind of input, over sizes and shapes."""

from __future__ import annotations

import peers
from heaps import USUAL, Heap, Heaps, Pair
from measure import cold, duration, faster, judge, measure, megabytes, row, table, target_table, typical

KINDS = [".dump", "core", ".gcdump"]

# Each shape of tests/programs/Heap, with its size and what that makes.
SHAPES = [
    ("list", 10_000_000, "One linked list"),
    ("array", 50_000_000, "One array"),
    ("roots", 1_000_000, "A million roots"),
    ("types", 100_000, "100,000 types"),
    ("dense", 1_000_000, "A dense random graph"),
    ("compiler", 6, "The C# compiler"),
]


def commands(pair: Pair) -> dict[str, list[object]]:
    before, after = pair.before, pair.after
    return {
        "stat": ["stat", after],
        "leaks": ["leaks", after],
        "heap": ["heap", after],
        "gcroot": ["gcroot", pair.address, after],
        "verify": ["verify", after],
        "sql": ["sql", "-e", "SELECT count(*) FROM a.objects", after],
        "shell": ["shell", after, "-c", "dumpheap -stat"],
        "diff": ["diff", before, after],
        "diff --format html": ["diff", "--format", "html", before, after],
        "convert": ["convert", after, "-o", after.with_name("converted.dump")],
    }


def small(_: Heaps) -> None:
    """every command on a dump of 50,000 objects"""
    heap = Heap("shop", 50_000)
    peer = typical(9, lambda: measure(*peers.tool("dotnet-gcdump"), "report", heap.peer_collect.file))
    target_table(f"Small dumps, of {heap.describe()}, with no cache")
    for kind in KINDS:
        for name, arguments in commands(heap.pair(kind)).items():
            faster(f"`{name}` of a {kind}", cold(*arguments, runs=9), "`dotnet-gcdump report`", peer, 10)


def sizes(heaps: Heaps) -> None:
    """every command on every kind of input, from 50,000 to 10 million objects"""
    series = [heaps.make("shop", size) for size in (50_000, 1_000_000, USUAL)]
    table("Sizes, with no cache", "Command", "Input", *(f"{heap.counts[0]:,} objects" for heap in series))
    row("`collect`", "", *(duration(heap.collect.cost.seconds) for heap in series))
    for kind in KINDS:
        columns = [commands(heap.pair(kind)) for heap in series]
        for name in columns[0]:
            row(f"`{name}`", kind, *(cold(*column[name], runs=1) for column in columns))


def huge(heaps: Heaps) -> None:
    """100 million objects; needs 16 GB of memory and 20 GB of disk"""
    large, usual = heaps.make("shop", USUAL * 10), heaps.usual

    def scales(name: str, ours: object, seconds: float, usual_seconds: float) -> None:
        ratio = seconds / usual_seconds
        beside = f"a tenth of the objects: {duration(usual_seconds)}"
        judge(name, ours, beside, f"{ratio:.1f}x the time", "at most 13x", ratio <= 13)

    target_table(f"{large.describe()}, with no cache")
    seconds = large.collect.cost.seconds
    summary = f"{duration(seconds)}, pause {duration(large.collect.pause)}"
    scales("`collect`", summary, seconds, usual.collect.cost.seconds)
    for kind, names in ((".dump", list(commands(usual.dumps))), ("core", ["stat", "gcroot", "diff"])):
        for name in names:
            cost = cold(*commands(large.pair(kind))[name], runs=1)
            scales(
                f"`{name}` of a {kind}", cost, cost.seconds, cold(*commands(usual.pair(kind))[name]).seconds
            )


def shapes(heaps: Heaps) -> None:
    """heaps of extreme shapes, and the C# compiler's"""
    names = ["stat", "gcroot", "leaks", "diff"]
    usual = {name: cold(*commands(heaps.usual.dumps)[name]).seconds for name in names}
    usual["collect"] = heaps.usual.collect.cost.seconds

    def per_item(heap: Heap, name: str, ours: object, seconds: float) -> str:
        ratio = (seconds / sum(heap.counts)) / (usual[name] / sum(heaps.usual.counts))
        return f"{ours}: {ratio:.1f}x" if ratio <= 3 else f"{ours}: **{ratio:.1f}x**"

    title = "Shapes, with no cache: time per object and reference over the usual heap's (target: at most 3x)"
    table(title, "Shape", "Heap", "File", "`collect`", *(f"`{name}`" for name in names))
    for shape, size, label in SHAPES:
        heap = heaps.make(shape, size)
        seconds = heap.collect.cost.seconds
        cells = [per_item(heap, "collect", duration(seconds), seconds)]
        for name in names:
            cost = cold(*commands(heap.dumps)[name])
            cells.append(per_item(heap, name, cost, cost.seconds))
        row(label, heap.describe(), megabytes(heap.dumps.after.stat().st_size), *cells)
