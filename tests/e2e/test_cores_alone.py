"""With no file of the runtime, a core gives what ClrMD reads from it through the runtime's debugging library.

`./dev e2e -m soak -s tests/e2e/test_cores_alone.py` also prints how much the conservative roots add.
"""

import json
import os
import re
import sqlite3
import time
from collections import Counter
from types import SimpleNamespace

import holder
import peers
import pytest
from harness import GC_MODES, build, gcdump, report
from runtimes import NET8, NET9, NET10, NET11
from verdict_recording import free_ports, load

ALONE = ("--runtime", "none")
# `None` is the installed runtime, a later patch of .NET 10.
RELEASES = ["8.0.0", NET8, "9.0.4", NET9, NET10, None, NET11]
QUICK = {
    (NET8, "workstation", "idle"),
    (NET8, "server", "busy"),
    (NET9, "server", "idle"),
    (NET10, "workstation", "busy"),
    (NET11, "server", "idle"),
}
CASES = [
    pytest.param(case, id="-".join(map(str, case)), marks=[] if case in QUICK else [pytest.mark.soak])
    for release in RELEASES
    for mode in ("workstation", "server")
    for case in ((release, mode, "idle"), (release, mode, "busy"))
]

HANDLE_KINDS = {
    "WeakShort": "weak handle",
    "WeakLong": "long weak handle",
    "Strong": "strong handle",
    "Pinned": "pinned handle",
    "Dependent": "dependent handle",
}


def take_views(program, core):
    """A busy program is at times caught in a collection or an allocation, and ClrMD is then no oracle."""
    for _ in range(100):
        truth = peers.clrmd(program.core(core), holders=True)
        if truth["is_sound"]:
            database = core.with_suffix(".sqlite")
            gcdump("convert", core, *ALONE, "-o", database)
            return SimpleNamespace(core=core, truth=truth, query=sqlite3.connect(database).execute)
    pytest.fail("ClrMD could walk none of the cores")


@pytest.fixture(scope="module", params=CASES)
def views(request, tmp_path_factory):
    version, mode, activity = request.param
    if mode == "server" and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("server GC needs two processors")
    with holder.start(activity, version=version, env=GC_MODES[mode]) as program:
        program.wait_for_input()
        taken = take_views(program, tmp_path_factory.mktemp("alone") / "core")
    yield taken
    taken.core.unlink()


def test_every_type_has_the_same_name_count_and_size(views):
    def outermost(name):
        return re.split(r"[<`\[]", name.replace("+", "."))[0]

    rows = views.query("SELECT method_table, name, count + dead_count, bytes + dead_bytes FROM types")
    ours = {table: (outermost(name), count, size) for table, name, count, size in rows if count}
    assert len(ours) > 100
    assert ours == {
        int(row["method_table"], 16): (outermost(row["name"]), row["count"], row["bytes"])
        for row in views.truth["types"]
    }
    assert report("stat", views.core, *ALONE)["warnings"] == []


def test_handles_are_the_same(views):
    ours = Counter(views.query("SELECT slot, address, kind FROM roots WHERE kind LIKE '%handle'"))
    theirs = Counter(
        (row["slot"], row["address"], HANDLE_KINDS.get(row["name"], "other weak handle"))
        for row in views.truth["handles"]
    )
    assert len(ours) > 30
    assert ours == theirs


def test_statics_are_the_same(views):
    rows = views.query(
        "SELECT slot, address, name, kind FROM roots WHERE kind LIKE '%static' AND thread IS NULL"
    )
    ours = {(slot, address): (name, kind) for slot, address, name, kind in rows}
    theirs = {(row["slot"], row["address"]): row["name"] for row in views.truth["statics"] if row["slot"]}
    unlocated = {row["name"] for row in views.truth["statics"] if not row["slot"]}
    assert len(theirs) > 50
    for place, field in theirs.items():
        assert place in ours, field
        assert field.startswith("<") or ours[place][0].endswith(f".{field}")
    # ClrMD leaves out the statics of instantiations and of collectible types, and structs, which are boxed.
    boxes = {
        row[0]
        for row in views.query("SELECT address FROM objects JOIN types USING (type_id) WHERE kind = 'boxed'")
    }
    for place in ours.keys() - theirs.keys():
        name, kind = ours[place]
        is_left_out = "<" in name or kind == "collectible static" or place[1] in boxes
        assert is_left_out or name.rpartition(".")[2] in unlocated, name


def test_statics_of_every_kind_hold_what_the_program_put_there(views):
    rows = views.query(
        """SELECT roots.name, types.name FROM roots JOIN objects USING (address) JOIN types USING (type_id)
           WHERE roots.kind LIKE '%static' AND (types.name LIKE 'Holder.By%Static' OR types.name = 'Holder.Pair')"""
    )
    assert {(root.partition(" (")[0], held) for root, held in rows} == {
        ("static Holder.Program.Boxed", "Holder.Pair"),
        ("static Holder.Cache<System.Int32>.Value", "Holder.ByGenericStatic"),
        ("static Holder.Cache<System.String>.Value", "Holder.ByGenericStatic"),
        ("static Holder.Emitted.Value", "Holder.ByEmittedStatic"),
        ("thread static Holder.Program.Local", "Holder.ByThreadStatic"),
        ("thread static Holder.Cache<System.Int32>.Local", "Holder.ByGenericThreadStatic"),
        ("collectible static Holder.Plugin.Value", "Holder.ByCollectibleStatic"),
        ("collectible static Holder.Plugin.Local", "Holder.ByCollectibleThreadStatic"),
        ("collectible static Holder.Cache<System.Int64>.Value", "Holder.ByCollectibleGenericStatic"),
    }


def test_conservative_roots_miss_nothing_and_add_little(views):
    ours = set(views.query("SELECT thread, address FROM roots WHERE kind = 'stack' AND is_conservative"))
    objects = {row[0] for row in views.query("SELECT address FROM objects")}
    exact = {
        (thread["os_id"], int(root, 16)) for thread in views.truth["threads"] for root in thread["roots"]
    }
    assert exact
    assert {root for root in exact if root[1] in objects} <= ours

    least, most = (report("heap", views.core, *options)["memory"]["live_bytes"] for options in ((), ALONE))
    print(f"\n{len(ours)} conservative roots for {len(exact)} exact ones add {most - least} to {least} bytes")
    assert least <= most < least * 1.5


def test_conservative_roots_are_marked_and_rank_last(views):
    def paths_to(name):
        return json.dumps(report("gcroot", "--type", name, views.core, *ALONE)["paths"])

    assert "(conservative)" in paths_to("Holder.ByStack")
    assert "(conservative)" not in paths_to("Holder.ByCard") + paths_to("Holder.ByThreadStatic")
    assert "are conservative" in gcdump("heap", views.core, *ALONE).stdout


def test_delegates_and_finalizers_have_their_methods(views):
    findings = {finding["rule"]: finding for finding in report("leaks", views.core, *ALONE)["findings"]}
    assert "OnChanged" in json.dumps(findings["static-event"])
    assert findings["empty-finalizer"]["type"] == "Holder.EmptyFinalizer"


@pytest.mark.soak
@pytest.mark.parametrize("mode", ["background", "server"])
def test_a_web_service_under_load(mode, start, tmp_path):
    assembly, port = build("tests/verdict/Shop"), free_ports()
    service = start(assembly, "serve", port, recorder=False, env=GC_MODES[mode])
    with load(assembly, port, seed=1, cwd=tmp_path):
        for number in range(5):
            time.sleep(5)
            views = take_views(service, tmp_path / f"core{number}")
            test_every_type_has_the_same_name_count_and_size(views)
            test_handles_are_the_same(views)
            test_statics_are_the_same(views)
            test_conservative_roots_miss_nothing_and_add_little(views)
            views.core.unlink()


@pytest.mark.parametrize("version", [None, NET11])
def test_the_built_in_layout_gives_what_the_runtimes_own_descriptor_does(version, tmp_path):
    def facts(*options):
        query = """SELECT name, address FROM roots WHERE kind <> 'stack'
                   UNION ALL SELECT name, count + dead_count FROM types ORDER BY 1, 2"""
        return report("sql", "-e", query, "--no-cache", core, *options)

    core = holder.take_core(tmp_path / "core", version=version)
    described = facts()
    core.write_bytes(core.read_bytes().replace(b"DNCCDAC\0", bytes(8)))
    assert facts(*ALONE) == described
    assert "OnChanged" in json.dumps(report("leaks", core, *ALONE)["findings"])
