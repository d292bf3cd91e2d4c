"""What the heap walk makes of awkward types, statics, delegates and finalizers, on each runtime."""

import re

import pytest
import runtimes
from harness import ROOT, Program, build, exclusively, gcdump, report, run

FOLDER = ROOT / "tests/programs/Awkward"

# Configuration, runtime, and whether the recorder takes the dump. The rest are cores.
SOURCES = {
    "release": ("Release", None, True),
    "debug": ("Debug", None, True),
    "net11": ("Release", runtimes.NET11, True),
    "net8-core": ("Release", runtimes.NET8, False),
    "net10-core": ("Release", None, False),
}


def only(*sources):
    return pytest.mark.parametrize("dump", sources, indirect=True)


@pytest.fixture(scope="module")
def taken():
    return {}


@pytest.fixture(params=SOURCES)
def dump(request, taken, tmp_path_factory):
    if request.param not in taken:
        configuration, version, recorder = SOURCES[request.param]
        path = tmp_path_factory.mktemp("awkward") / "awkward.dump"
        launcher = runtimes.launcher(version) if version else ["dotnet"]
        with Program(build(FOLDER, configuration), recorder=recorder, launcher=launcher) as program:
            if recorder:
                program.collect(path)
            else:
                gcdump("convert", program.core(path.with_suffix(".core")), "-o", path)
        taken[request.param] = path
    return taken[request.param]


def rows(dump, query):
    return {tuple(row.values()) for row in report("sql", "-e", query, dump)}


def values(dump, query):
    return {value for (value,) in rows(dump, query)}


def references_to_marks(dump):
    return rows(
        dump,
        """SELECT s.type AS source, kind, field, element, t.type AS target FROM objects t
           JOIN refs ON target = t.address JOIN objects s ON s.address = source
           WHERE t.type LIKE 'Awkward.Mark<%'""",
    )


def test_the_heap_is_whole(dump):
    assert rows(dump, "SELECT program, is_incomplete, warnings FROM dump") == {("Awkward", 0, None)}
    gcdump("verify", dump)


def test_generics_keep_their_names_at_any_depth(dump):
    names = values(dump, "SELECT name FROM types WHERE count > 0 AND name LIKE '%List<Awkward.Nest%'")
    assert names == {
        f"System.Collections.Generic.List<{'Awkward.Nest<' * depth}Awkward.Größe{'>' * depth}>"
        for depth in (100, 200, 300)
    }


def test_types_read_as_in_csharp(dump):
    assert values(dump, "SELECT name FROM types WHERE count > 0") >= {
        "Awkward.Outer<System.Int32>.Middle.Inner<System.String[]>",
        "Awkward.Größe",
        "Awkward.Größe[*]",
        "Awkward.Mixed[,]",
        "Awkward.Recursive",
        "System.Int32*[]",
        "System.Nullable<System.Int32>[][]",
        "System.DayOfWeek",
        "System.Collections.Generic.Dictionary<System.Int32, Awkward.Größe>.Entry[]",
    }


@only("release", "net11", "net10-core")
def test_emitted_types_have_names(dump):
    assert rows(dump, "SELECT assembly, count FROM types WHERE name = 'Made.AtRunTime'") == {("Emitted", 1)}


def test_references_name_their_fields(dump):
    assert references_to_marks(dump) >= {
        ("Awkward.Embedding", "field", "Inherited.First", None, "Awkward.Mark<System.Byte>"),
        ("Awkward.Embedding", "field", "Inherited.Pair.value", None, "Awkward.Mark<System.Int16>"),
        ("Awkward.Embedding", "field", "Tuple.Item2", None, "Awkward.Mark<System.Int64>"),
        ("Awkward.Embedding", "field", "Inline[2]", None, "Awkward.Mark<Awkward.Three>"),
        ("Awkward.Embedding", "field", "<Property>k__BackingField", None, "Awkward.Mark<System.Char>"),
        ("Awkward.Mixed", "field", "First", None, "Awkward.Mark<System.Boolean>"),
        ("Awkward.Mixed[,]", "element", "Pair.value", 4, "Awkward.Mark<System.Double>"),
        ("System.Object[]", "element", None, 900, "Awkward.Mark<System.Single>"),
        ("System.Object", "dependent", None, None, "Awkward.Mark<System.Object>"),
    }


def test_statics_of_every_kind_are_named(dump):
    statics = rows(
        dump, "SELECT name, type FROM roots JOIN objects USING (address) WHERE kind LIKE '%static'"
    )
    assert {(name.partition(" (thread")[0], type_name) for name, type_name in statics} >= {
        ("static Awkward.Cache<System.Int32>.Value", "Awkward.Mark<System.Int32>"),
        ("static Awkward.Cache<System.String>.Value", "Awkward.Mark<System.String>"),
        ("static Awkward.Statics.Struct", "Awkward.Mixed"),
        ("static Awkward.Statics.Frozen", "System.Object"),
        ("thread static Awkward.Statics.PerThread", "Awkward.Mark<System.Threading.Thread>"),
        ("thread static Awkward.Cache<Awkward.Mixed>.PerThread", "Awkward.Mark<Awkward.Mixed>"),
        ("collectible static Awkward.Plugin.Shared", "Awkward.Mark<Awkward.Plugin>"),
        ("collectible static Awkward.Plugin._perThread", "System.Object[]"),
    }
    assert len(values(dump, "SELECT thread FROM roots WHERE name LIKE '%Awkward%.PerThread%'")) == 2


def test_an_instance_holds_its_collectible_types_loader(dump):
    loaders = rows(
        dump,
        """SELECT s.type AS source, t.type AS target FROM objects s JOIN refs ON source = s.address
           JOIN objects t ON t.address = target WHERE kind = 'loader' AND s.type LIKE 'Awkward.%'""",
    )
    loader = "System.Reflection.LoaderAllocator"
    assert loaders == {("Awkward.Plugin", loader), ("Awkward.Mark<Awkward.Plugin>", loader)}


def test_delegates_name_their_methods(dump):
    delegates = values(
        dump, "SELECT address FROM objects WHERE type IN ('System.Action', 'System.EventHandler')"
    )
    commands = [word for address in delegates for word in ("-c", f"dumpdelegate {address:x}")]
    listing = gcdump("shell", dump, *commands).stdout
    for method in [
        "Awkward.LateSubscriber.OnVirtual",
        "Awkward.Subscriber.OnGeneric",
        "Awkward.Subscriber.OnStatic",
        "Awkward.StructSubscriber.OnBoxed",
        "lambda in Awkward.Program.KeepDelegates",
        "System.Console.Clear",
        "Emitted",
    ]:
        assert method in listing
    # Each handler by itself, and then both as the event has them.
    assert listing.count("Awkward.Subscriber.OnPosted") == 4


def test_exactly_the_idle_finalizers_are_reported(dump):
    findings = [found for found in report("leaks", dump)["findings"] if found["rule"] == "empty-finalizer"]
    assert {found["holder"]: found["count"] for found in findings} == {
        "Awkward.Idle.Empty.Finalize": 2,
        "Awkward.Idle.Generic<System.String>.Finalize": 1,
        "Awkward.Idle.CallsEmptyBase.Finalize": 1,
        "Awkward.Idle.Pattern.Finalize": 2,
        "Awkward.Idle.Guarded.Finalize": 1,
    }
    suppressed = values(dump, "SELECT type FROM finalization WHERE is_suppressed AND type LIKE 'Awkward.%'")
    assert suppressed == {"Awkward.Idle.Overrides"}


def test_a_finalizer_that_has_run_shows_its_native_code(dump):
    assert re.search(
        r"Idle\.Empty does nothing\.\n(?:.+\n)*? +[0-9a-f]+  push rbp\n", gcdump("leaks", dump).stdout
    )


def assert_lines_of_allocations(dump, *methods):
    """The program makes each array 20,000 elements longer than the number of its line."""
    sites = rows(
        dump,
        """SELECT method, file, (smallest_size - 24) / 8 - 20000 - line AS error FROM sites
           WHERE is_large AND type LIKE 'Awkward.%'""",
    )
    file = str(FOLDER / "Program.cs")
    assert sites >= {(f"Awkward.Program.{method}", file, 0) for method in methods}


@only("release", "debug", "net11")
def test_allocations_have_lines_from_a_pdb_beside_or_inside_the_assembly(dump):
    assert_lines_of_allocations(dump, "AllocateInLoop", "AllocateInSequence", "Allocate")


def test_allocations_in_precompiled_code_have_lines(tmp_path, start):
    options = ["-p:PublishReadyToRun=true", "--artifacts-path", tmp_path / "obj"]
    with exclusively("dotnet-build"):
        run(
            "dotnet",
            "publish",
            FOLDER,
            "--use-current-runtime",
            "-o",
            tmp_path,
            "--disable-build-servers",
            *options,
        )
    dump = start(tmp_path / "Awkward.dll").collect(tmp_path / "a.dump")
    # Crossgen keeps no line for the statements in the loop: the runtime's own stack traces miss them too.
    assert_lines_of_allocations(dump, "AllocateInSequence")


def test_a_pdb_of_another_build_gives_no_lines(tmp_path, start):
    run("cp", "-r", build(FOLDER).parent, tmp_path / "copy")
    pdb = tmp_path / "copy/Awkward.pdb"
    content = bytearray(pdb.read_bytes())
    content[int.from_bytes(content[content.index(b"#Pdb") - 8 :][:4], "little")] ^= 1
    pdb.write_bytes(content)
    dump = start(pdb.with_suffix(".dll")).collect(tmp_path / "a.dump")
    assert values(dump, "SELECT line FROM sites WHERE method LIKE 'Awkward.%'") == {None}
