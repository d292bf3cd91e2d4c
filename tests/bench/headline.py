"""The main job on the usual heap: record, diff and gcroot, beside Microsoft's tools."""

from __future__ import annotations

import peers
from harness import report
from heaps import Heap, Heaps
from measure import MB, cold, duration, faster, fraction, measure, megabytes, row, target_table, warm


def recording(heap: Heap) -> None:
    ours, peer = heap.collect, heap.peer_collect
    name = "dotnet-gcdump"
    fraction("Pause in the program", ours.pause, name, peer.pause, 100, duration)
    fraction("Time to collect", ours.cost.seconds, name, peer.cost.seconds, 8, duration)
    fraction("File size", ours.file.stat().st_size, name, peer.file.stat().st_size, 3, megabytes)


def diffing(heap: Heap) -> None:
    dumps, cores = heap.dumps, heap.cores
    findings = report("diff", dumps.before, dumps.after)["findings"]
    assert findings and "Feed.Updated" in findings[0]["holder"], f"diff missed the leak: {findings}"

    clrmd_one = measure(*peers.clrmd_command(cores.after))
    clrmd_both = measure(*peers.clrmd_command(cores.before, cores.after))
    mapped = measure(*peers.clrmd_command("--mapped", cores.before, cores.after))
    first = cold("diff", dumps.before, dumps.after)
    faster("`diff`, no cache", first, "ClrMD, both graphs", clrmd_both, 8)
    ratio = f"{mapped.seconds / first.seconds:.1f}x faster"
    row("The same", first, f"ClrMD with its memory-mapped reader: {mapped}", ratio, "", "")
    faster(
        "`diff`, warm cache", warm("diff", dumps.before, dumps.after), "ClrMD, both graphs", clrmd_both, 50
    )

    objects, references = heap.counts
    fraction("`diff`, peak memory", first.memory, "ClrMD, one graph", clrmd_one.memory, 1, megabytes)
    budget = 32 * MB + 30 * objects + 10 * references
    fraction("The same", first.memory, "32 MB + 30 B per object + 10 B per reference", budget, 1, megabytes)
    faster("`stat` of a core, no cache", cold("stat", cores.after), "ClrMD, one graph", clrmd_one, 10)


def rooting(heap: Heap) -> None:
    dumps, cores = heap.dumps, heap.cores
    sos = measure(*peers.sos_command(cores.after, f"gcroot {cores.address}"))
    faster("`gcroot`, first call", cold("gcroot", dumps.address, dumps.after), "SOS", sos, 10)
    faster("`gcroot`, later calls", warm("gcroot", dumps.address, dumps.after), "SOS", sos, 200)
    faster("`gcroot` in a core, no cache", cold("gcroot", cores.address, cores.after), "SOS", sos, 8)


def headline(heaps: Heaps) -> None:
    """collect, diff and gcroot on 10 million objects"""
    target_table(f"The main job, on {heaps.usual.describe()}")
    recording(heaps.usual)
    diffing(heaps.usual)
    rooting(heaps.usual)
