"""What only the recorder knows: object identity, allocation sites and finalization counts."""

import pytest
import runtimes
from harness import GC_MODES, ROOT, Program, build, report

# A small budget makes for many collections, and two heaps for a real server GC.
EAGER = {"DOTNET_GCgen0size": "100000", "DOTNET_GCGen0MaxBudget": "100000", "DOTNET_PROCESSOR_COUNT": "2"}


@pytest.fixture(scope="module")
def recorded():
    return build("tests/programs/Recorded")


def setup_for(mode):
    """Options of `Program` for a mode of the collector, or for background mode on .NET 11."""
    if mode in GC_MODES:
        return {"env": {**GC_MODES[mode], **EAGER}}
    return {"env": EAGER, "launcher": runtimes.launcher(runtimes.NET11)}


def fates(before, after, name):
    (row,) = [row for row in report("diff", before, after)["types"] if row["name"] == name]
    return row["new"], row["survived"], row["freed"]


def select(dump, query):
    return report("sql", "-e", query, dump)


def addresses(program):
    return dict(line.split() for line in program.step("addresses"))


@pytest.mark.parametrize("mode", [*GC_MODES, "net11"])
def test_objects_are_followed_through_every_kind_of_collection(start, recorded, tmp_path, mode):
    program = start(recorded, **setup_for(mode))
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


@pytest.fixture(scope="module", params=["background", "server", "net11"])
def eventful_dump(request, recorded, tmp_path_factory):
    with Program(recorded, **setup_for(request.param)) as program:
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
