"""Cores of every supported runtime and collector, from every source, give the known heap."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import struct
from pathlib import Path

import holder
import peers
import pytest
import runtimes
from harness import GC_MODES, Program, gcdump, report, run
from runtimes import NET8, NET9, NET10, NET11

NO_BACKGROUND = {"DOTNET_gcConcurrent": "0"}
SEGMENTS = {"DOTNET_GCName": "libclrgc.so"}

# A runtime, its environment, and what `gcdump heap` must say of the collector.
SETUPS = {
    "8-background": (NET8, GC_MODES["background"], {"server": False, "concurrent": True, "regions": True}),
    "8-server-segments": (NET8, GC_MODES["server"] | SEGMENTS, {"server": True, "regions": False}),
    "9-datas": (NET9, GC_MODES["datas"], {"server": True, "regions": True}),
    "10-workstation": (None, GC_MODES["workstation"], {"server": False, "concurrent": False, "heaps": 1}),
    "10-segments": (None, GC_MODES["background"] | SEGMENTS, {"server": False, "regions": False}),
    "10-datas": (None, GC_MODES["datas"], {"server": True, "datas": True, "concurrent": True}),
    "11-server": (
        NET11,
        GC_MODES["server"] | NO_BACKGROUND,
        {"server": True, "datas": False, "concurrent": False},
    ),
}

HOLDERS = {
    "ByStatic": ["Holder.Program.Items"],
    "ByStructStatic": ["Holder.Program.Boxed"],
    "ByGenericStatic": ["Holder.Cache<System.Int32>.Value", "Holder.Cache<System.String>.Value"],
    "ByThreadStatic": ["Holder.Program.Local"],
    "ByGenericThreadStatic": ["Holder.Cache<System.Int32>.Local"],
    "ByEmittedStatic": ["Holder.Emitted.Value"],
    "ByStack": ["Holder.Program.Hold"],
}


@pytest.fixture(scope="module", params=SETUPS)
def setup(request):
    if SETUPS[request.param][2]["server"] and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("server GC needs two processors")
    return SETUPS[request.param]


@pytest.fixture(scope="module")
def core(setup, tmp_path_factory):
    version, environment, _ = setup
    path = holder.take_core(
        tmp_path_factory.mktemp("core") / "core", "queue", version=version, env=environment
    )
    yield path
    path.unlink()


def test_live_counts_are_the_known_ones(core):
    assert holder.own_counts(core) == holder.LIVE | {"Holder.Queued": 40}
    assert report("stat", core)["warnings"] == []
    gcdump("verify", core)


def test_every_type_has_the_count_and_size_that_clrmd_finds(core, setup, tmp_path):
    gcdump("convert", core, "-o", tmp_path / "core.sqlite")
    query = "SELECT method_table, name, count, count + dead_count, bytes + dead_bytes FROM types"
    ours = [row for row in sqlite3.connect(tmp_path / "core.sqlite").execute(query) if row[3]]
    theirs = {int(row["method_table"], 16): row for row in peers.clrmd(core)["types"]}
    assert {table: (count, size) for table, _, _, count, size in ours} == {
        table: (row["count"], row["bytes"]) for table, row in theirs.items()
    }
    assert all(live >= theirs[table]["live_count"] for table, _, live, *_ in ours)
    if setup[1].get("DOTNET_GCDynamicAdaptationMode") == "1":
        # ClrMD misses whichever handle tables DATAS has parked, so it is no oracle for what is alive.
        known = {name: sum(row[2] for row in ours if row[1] == name) for name in holder.LIVE}
        assert known == holder.LIVE
    else:
        # ClrMD misses the roots of thread statics from .NET 9 on.
        differing = {name for table, name, live, *_ in ours if live != theirs[table]["live_count"]}
        assert differing & set(holder.LIVE) <= {"Holder.ByThreadStatic", "Holder.ByGenericThreadStatic"}


def test_roots_are_named(core):
    for type_name, names in HOLDERS.items():
        paths = json.dumps(report("gcroot", "--type", f"Holder.{type_name}", core)["paths"])
        assert [name for name in names if name not in paths] == [], paths
    query = "SELECT name FROM roots WHERE kind LIKE 'collectible%'"
    collectible = gcdump("sql", "-e", query, core).stdout
    for name in ("Holder.Plugin.Value", "Holder.Plugin.Local", "Holder.Cache<System.Int64>.Value"):
        assert name in collectible


def test_the_collectors_state_is_read(core, setup):
    heap = report("heap", core)
    assert {key: heap["gc"][key] for key in setup[2]} == setup[2]
    assert heap["process"]["program"] == "Holder"
    assert heap["process"]["runtime"].startswith(setup[0] or "1")
    assert heap["finalization"]["ready"] >= 40
    assert heap["finalization"]["registered"] >= 200
    assert heap["cards"]["dirty"] >= 1
    assert heap["memory"]["committed_bytes"] >= heap["memory"]["live_bytes"]
    query = """SELECT DISTINCT name, generation FROM objects JOIN types USING (type_id)
               WHERE name IN ('Holder.ByStatic', 'Holder.ByCard') OR size IN (400024, 10024) ORDER BY 1"""
    rows = gcdump("sql", "--format", "csv", "-e", query, core).stdout.split()[1:]
    assert rows == ["Holder.ByCard,gen0", "Holder.ByStatic,gen2", "System.Int16[],POH", "System.Int64[],LOH"]


def test_rules_run(core):
    findings = {finding["rule"]: finding for finding in report("leaks", core)["findings"]}
    assert findings["static-event"]["holder"] == "Holder.Program.Changed"
    assert "OnChanged" in json.dumps(findings["static-event"])
    assert findings["empty-finalizer"]["type"] == "Holder.EmptyFinalizer"


@pytest.mark.parametrize("version", [NET8, NET11])
def test_a_full_core_has_the_write_barrier_too(version, tmp_path):
    core = holder.take_core(tmp_path / "core", kind="full", version=version)
    assert holder.own_counts(core) == holder.LIVE
    assert report("heap", core)["write_barrier"]["code"][0] == "mov qword ptr [rdi], rsi"


def test_a_core_without_its_untouched_pages(tmp_path):
    core = holder.take_core(tmp_path / "core", env={"DOTNET_DbgDisablePagemapUse": "0"})
    assert holder.own_counts(core) == holder.LIVE
    assert report("stat", core)["warnings"] == []


@pytest.mark.parametrize("version", [NET8, None])
def test_cores_of_a_program_at_work_have_every_stack_and_held_object(version, tmp_path):
    with holder.start("work", version=version) as program:
        for _ in range(3):
            core = program.core(tmp_path / "core")
            warnings = " ".join(report("stat", core)["warnings"])
            assert "stacks" not in warnings
            assert holder.own_counts(core) == holder.LIVE or "middle of a garbage collection" in warnings


def crash(mode, folder, environment, **options):
    result = run(
        *holder.launcher(NET9), holder.assembly(), mode, env=environment, cwd=folder, status=None, **options
    )
    assert result.returncode == -signal.SIGABRT, result.stderr


@pytest.mark.parametrize("mode", ["crash", "out-of-memory"])
def test_a_crash_dump(mode, tmp_path):
    variables = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpName": f"{tmp_path}/core"}
    crash(mode, tmp_path, variables | {"DOTNET_GCHeapHardLimit": "0x2000000"})
    assert holder.own_counts(tmp_path / "core") == holder.LIVE
    assert report("stat", tmp_path / "core")["warnings"] == []


def test_a_core_from_the_kernel(tmp_path):
    unlimited = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    if pattern.startswith(("|", "/", "@")) or resource.getrlimit(resource.RLIMIT_CORE)[1] != unlimited[1]:
        pytest.skip("this machine does not leave cores in the working folder")
    crash("crash", tmp_path, {}, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, unlimited))
    (core,) = tmp_path.iterdir()
    assert holder.own_counts(core) == holder.LIVE


@pytest.mark.parametrize("version", [NET8, None])
def test_gcore_takes_names_from_the_same_build_of_the_program_only(version, tmp_path):
    program = Path(shutil.copytree(holder.assembly().parent, tmp_path / "app"), "Holder.dll")
    # Few malloc arenas keep the core small.
    with holder.start(version=version, program=program, env={"MALLOC_ARENA_MAX": "1"}) as running:
        run("gcore", "-o", tmp_path / "core", running.pid, env={"DEBUGINFOD_URLS": ""})
    core = tmp_path / f"core.{running.pid}"
    assert holder.own_counts(core, "--no-cache") == holder.LIVE

    shutil.copy(holder.build("tests/programs/Heap"), program)
    without = report("stat", core)
    assert "Holder.dll" in without["warnings"][0]
    assert not [row for row in without["types"] if row["name"].startswith(("Holder.", "Heap."))]
    assert holder.own_counts(core, "--runtime", holder.assembly().parent) == holder.LIVE


def test_a_core_taken_during_a_collection_is_not_passed_off_as_complete(tmp_path):
    with holder.start("collect") as program:
        for _ in range(20):
            warnings = report("stat", program.core(tmp_path / "core"))["warnings"]
            if warnings:
                break
    assert "middle of a garbage collection" in warnings[0]
    gcdump("check", tmp_path / "core", tmp_path / "core", status=2)


def test_a_runtime_without_a_build_id_in_its_first_page(tmp_path):
    """patchelf moves it away, as in conda-forge's builds. Here its note gets another type."""
    root = shutil.copytree(runtimes.folder(NET10).parents[2], tmp_path / "dotnet")
    (library,) = root.rglob("libcoreclr.so")
    note = struct.pack("<II", 20, 3) + b"GNU\0"
    assert note in library.read_bytes()[:4096]
    library.write_bytes(library.read_bytes().replace(note, struct.pack("<II", 20, 99) + b"GNU\0", 1))
    launcher = [root / "dotnet", "exec", "--fx-version", NET10]
    with Program(holder.assembly(), recorder=False, launcher=launcher) as program:
        core = program.core(tmp_path / "core")
    assert holder.own_counts(core).items() >= holder.LIVE.items()
    assert report("heap", core)["conservative_roots"] > 0
    assert report("heap", core, "--runtime", root)["conservative_roots"] == 0
