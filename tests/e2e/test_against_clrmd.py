"""A recorded dump holds what ClrMD finds in a core of the same idle process.

The differences are all on ClrMD's side, and each is accounted for exactly:
- It misses the thread statics of generic classes, and the arrays that store thread statics.
- It misses references that the runtime's native frames protect, of which here there is one: Main's arguments.
- It omits the reference from an instance of a collectible type to its LoaderAllocator.
"""

from collections import Counter

import peers
import pytest
from harness import GC_MODES, ROOT, Program, build, gcdump, report

PROGRAMS = {
    "holder": ("tests/programs/Holder", "queue"),
    "compiler": ("tests/programs/Heap", "compiler", 1),
}

ROOTS = "SELECT * FROM roots JOIN objects USING (address)"
MAIN_ARGUMENTS = "kind = 'stack' AND type = 'System.String[]'"
THREAD_STATICS = "kind = 'thread static' OR (kind = 'other root' AND type = 'System.Object[]')"


def query(dump, sql):
    return report("sql", "-e", sql, dump)


@pytest.fixture(
    scope="module",
    params=[
        "holder workstation",
        "holder server",
        "compiler workstation",
        "compiler server",
        "holder workstation attached",
        "compiler server attached",
    ],
)
def views(request, tmp_path_factory):
    """Our dump, and ClrMD's account of the core."""
    name, mode, *attached = request.param.split()
    project, *arguments = PROGRAMS[name]
    # Tiered compilation goes on in the background of an idle program, and allocates.
    env = {**GC_MODES[mode], "DOTNET_TieredCompilation": "0", "DOTNET_ROLL_FORWARD": "Major"}
    folder = tmp_path_factory.mktemp("clrmd")
    with Program(
        build(project), *arguments, recorder=not attached, env=env, cwd=ROOT / "tests/oracle"
    ) as program:
        program.wait_for_input()
        dump = program.collect(folder / "a.dump", "--attach")
        if attached:
            gcdump("detach", "-p", program.pid)
        core = program.core(folder / "a.core")
        program.kill()  # With its finalizer thread blocked, it could not exit.
    missed = query(dump, f"{ROOTS} WHERE ({MAIN_ARGUMENTS}) OR {THREAD_STATICS}")
    truth = peers.clrmd(core, more_roots=[root["address"] for root in missed])
    core.unlink()
    return dump, truth


def test_all_and_live_objects_of_each_type_are_equal(views):
    dump, truth = views
    expected, found = {}, {}
    for row in truth["types"]:
        figures = (row["count"], row["bytes"], row["live_count"], row["live_bytes"])
        expected[int(row["method_table"], 16)] = figures
    for row in query(dump, "SELECT * FROM types WHERE count + dead_count > 0"):
        count, size = row["count"], row["bytes"]
        found[row["method_table"]] = (count + row["dead_count"], size + row["dead_bytes"], count, size)
    assert len(expected) > 100
    assert found == expected


def test_references_are_as_many(views):
    dump, truth = views
    (found,) = query(dump, "SELECT count(*) AS total FROM refs WHERE kind <> 'loader'")
    assert found["total"] == truth["references"]


def test_each_threads_stack_roots_are_equal(views):
    dump, truth = views

    def roots(condition):
        return Counter(
            (root["thread"], root["address"]) for root in query(dump, f"{ROOTS} WHERE {condition}")
        )

    expected = Counter(
        (thread["os_id"], int(root, 16)) for thread in truth["threads"] for root in thread["roots"]
    )
    found = roots("kind = 'stack'")
    assert expected
    assert not expected - found
    assert len(roots(MAIN_ARGUMENTS)) == 1
    assert (found - expected).keys() == roots(MAIN_ARGUMENTS).keys()
