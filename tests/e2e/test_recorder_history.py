"""What only the recorder knows: object identity, allocation sites and finalization counts."""

import pytest
import runtimes
from harness import GC_MODES, ROOT, Program, build, gcdump, report

# A small budget makes for many collections, and two heaps for a real server GC.
EAGER = {"DOTNET_GCgen0size": "100000", "DOTNET_GCGen0MaxBudget": "100000", "DOTNET_PROCESSOR_COUNT": "2"}


@pytest.fixture(scope="module")
def recorded():
    return build("tests/programs/Recorded")


# The recorder is a profiler on .NET 8 and after attaching, and else the collector.
OTHER_SETUPS = [
    "background net11",
    "server net9",
    "server net8",
    "workstation net8",
    "background net9 attached",
]
OTHER_SETUPS += ["datas net10 attached", "background net10 attached", "server net11 attached"]


def start_in(setup, assembly, **options):
    """A setup is a mode of the collector, and perhaps a version of .NET and the word `attached`."""
    mode, *others = setup.split()
    if others:
        options["launcher"] = runtimes.launcher(getattr(runtimes, others[0].upper()))
    program = Program(assembly, env={**GC_MODES[mode], **EAGER}, recorder="attached" not in others, **options)
    if "attached" in others:
        gcdump("attach", "-p", program.pid)
    return program


def fates(before, after, name):
    (row,) = [row for row in report("diff", before, after)["types"] if row["name"] == name]
    return row["new"], row["survived"], row["freed"]


def select(dump, query):
    return report("sql", "-e", query, dump)


def addresses(program):
    return dict(line.split() for line in program.step("addresses"))


@pytest.mark.parametrize("setup", [*GC_MODES, *OTHER_SETUPS])
def test_objects_are_followed_through_every_kind_of_collection(recorded, tmp_path, setup):
    with start_in(setup, recorded, cwd=tmp_path) as program:
        program.step("add 20000")
        first = program.collect(tmp_path / "a.dump")
        for step in ["halve", "background", "add 3000", "churn 300", "background", "churn 100", "add 4000"]:
            program.step(step)
        second = program.collect(tmp_path / "b.dump")
        for step in ["compact", "churn 300", "add 500"]:
            program.step(step)
        third = program.collect(tmp_path / "c.dump")

    assert fates(first, second, "Recorded.Member") == (7000, 10000, 10000)
    assert fates(second, third, "Recorded.Member") == (500, 17000, 0)
    assert fates(first, third, "Recorded.Member") == (7500, 10000, 10000)
    assert fates(first, third, "Recorded.Brick[]") == (15, 20, 20)


def test_an_address_from_an_earlier_dump_finds_the_same_object(start, recorded, tmp_path):
    # The budget is large enough for no collection to come between reading an address and taking a dump.
    program = start(recorded, env={"DOTNET_GCgen0size": "4000000"})
    program.step("add 8000")
    before, first = addresses(program), program.collect(tmp_path / "a.dump")
    for step in ["halve", "compact", "add 10", "compact"]:
        program.step(step)
    after, second = addresses(program), program.collect(tmp_path / "b.dump")

    moved = [number for number in before if after.get(number, before[number]) != before[number]]
    assert moved
    for number in moved:
        assert report("gcroot", "--from", first, before[number], second)["address"] == after[number]


@pytest.fixture(
    scope="module",
    params=[
        "background",
        "server",
        "background net11",
        "server net8",
        "workstation net9",
        "datas net10 attached",
    ],
)
def eventful_dump(request, recorded, tmp_path_factory):
    with start_in(request.param, recorded) as program:
        for step in ["add 5000", "buffers 30", "finalizables 1000", "plugins 3", "churn 200", "compact"]:
            program.step(step)
        return program.collect(tmp_path_factory.mktemp("history") / "a.dump", "--settle")


def test_every_large_allocation_is_counted_with_its_line_though_dead(eventful_dump):
    (site,) = select(eventful_dump, "SELECT * FROM sites WHERE type = 'System.Int16[]' AND is_large")
    assert (site["count"], site["objects"]) == (30, 0)
    assert (site["smallest_size"], site["largest_size"]) == (100_024, 100_082)
    assert site["method"] == "Recorded.Allocations.DropBuffers"
    source = (ROOT / "tests/programs/Recorded/Allocations.cs").read_text().splitlines()
    assert site["file"].endswith("Allocations.cs") and "new short[" in source[site["line"] - 1]


def test_objects_keep_their_sites_when_they_move(eventful_dump):
    query = "SELECT type, method, sum(count) AS count, sum(objects) AS objects FROM sites GROUP BY 1, 2"
    sites = {
        row["type"]: row for row in select(eventful_dump, query) if row["method"] == "Recorded.Population.Add"
    }
    assert sites["Recorded.Brick[]"]["objects"] == 10
    assert sites["Recorded.Member"]["objects"] == sites["Recorded.Member"]["count"] > 0


def test_unloaded_code_and_types_lose_their_names_and_get_no_others(eventful_dump):
    sites = select(eventful_dump, "SELECT * FROM sites WHERE is_large AND smallest_size IN (88024, 120024)")
    plugins = [site for site in sites if site["type"] != "Recorded.Brick[]"]
    assert sum(site["count"] for site in plugins) == 6
    assert {site["type"] for site in plugins} == {None, "System.Single[]"}
    assert {site["method"] for site in plugins} == {"?"}


def test_finalizations_are_counted(eventful_dump):
    query = "SELECT allocated, finalized FROM finalizer_counts WHERE type = 'Recorded.Mortal'"
    assert select(eventful_dump, query) == [{"allocated": 1000, "finalized": 750}]
