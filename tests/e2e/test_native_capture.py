"""What dumps and cores record of the memory that is no objects."""

import re
import shutil
import time
from pathlib import Path

import pytest
import verdict_recording
from confinement import MemoryGroup
from harness import GC_MODES, build, run
from native_dump import NativeDump

CHUNK = 40_016
LOST_CHUNK = 41_008


@pytest.fixture(scope="module")
def native():
    return build("tests/programs/Native")


def take(program, folder, kind):
    if kind == "recorder":
        return NativeDump(program.collect(folder / "a.dump"))
    return NativeDump(program.core(folder / "a.core", kind))


def assert_equals_mallinfo(program, folder, kind):
    program.step("litter")
    used, free = map(int, program.step("figures")[0].split())
    dump = take(program, folder, kind)
    print(f"in use {dump.malloc.used_bytes} of {used}, free {dump.malloc.free_bytes} of {free}")
    assert (dump.malloc.allocator, dump.malloc.is_partial) == ("glibc", False)
    assert dump.malloc.used_bytes == pytest.approx(used, rel=0.01)
    assert dump.malloc.used_bytes + dump.malloc.free_bytes == pytest.approx(used + free, rel=0.01)
    assert dump.malloc.free_bytes == pytest.approx(free, abs=used / 100)
    return dump


def assert_is_explained(dump):
    assert {"areas", "residency"} <= dump.facts
    assert sum(dump.areas.values()) == dump.resident
    assert dump.areas["unexplained"] < dump.resident * 0.02


@pytest.mark.parametrize(
    "kind, arenas", [("recorder", 16), ("recorder", 1), ("heap", 16), ("heap", 1), ("full", 16)]
)
def test_the_walk_equals_mallinfo(start, native, tmp_path, kind, arenas):
    program = start(native, recorder=kind == "recorder", env={"MALLOC_ARENA_MAX": str(arenas)})
    dump = assert_equals_mallinfo(program, tmp_path, kind)
    assert dump.malloc.arenas == 1 if arenas == 1 else dump.malloc.arenas >= 4
    assert ("residency" in dump.facts) == (kind == "recorder")
    assert dump.malloc.lacks_library_data == (kind == "heap")
    if kind != "recorder":
        assert dump.areas["used"] == pytest.approx(dump.malloc.used_bytes, rel=0.01)
        assert all(dump.areas[area] for area in ("regions", "code", "loader", "stacks", "files"))


@pytest.mark.soak
@pytest.mark.parametrize("release", ["trixie"])
def test_the_walk_equals_mallinfo_on_another_glibc(start, native, tmp_path, release):
    (tmp_path / "sources").write_text(
        f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian {release} main"
    )
    (tmp_path / "lists/partial").mkdir(parents=True)
    settings = {
        "Etc::SourceList": "sources",
        "Etc::SourceParts": "none",
        "State::Lists": "lists",
        "Cache": "",
    }
    apt = ["apt-get", *(f"-oDir::{name}={tmp_path}/{value}" for name, value in settings.items())]
    run(*apt, "update")
    run(*apt, "download", f"libc6/{release}", cwd=tmp_path)
    run("dpkg", "--extract", *tmp_path.glob("libc6*.deb"), tmp_path / "root")
    (loader,) = tmp_path.glob("root/**/x86_64-linux-gnu/ld-linux-x86-64.so.2")
    # A copy of the host names that loader, relative to its working folder, and finds the runtimes beside itself.
    dotnet, usual = Path(shutil.which("dotnet")).resolve(), b"/lib64/ld-linux-x86-64.so.2"
    host = Path(shutil.copy(dotnet, tmp_path))
    host.write_bytes(dotnet.read_bytes().replace(usual, b"./loader".ljust(len(usual), b"\0")))
    for name, target in [("loader", loader), *((name, dotnet.parent / name) for name in ("host", "shared"))]:
        (tmp_path / name).symlink_to(target)
    program = start(native, launcher=["env", f"LD_LIBRARY_PATH={loader.parent}", host])
    assert str(loader.parent / "libc.so.6") in Path(f"/proc/{program.pid}/maps").read_text()
    dump = assert_equals_mallinfo(program, tmp_path, "recorder")
    assert_is_explained(dump)
    assert dump.malloc.lost_bytes < 100_000
    assert "samples" in dump.facts


@pytest.mark.parametrize("mode", ["background", "server"])
def test_areas_add_up_to_the_programs_resident_memory(start, native, tmp_path, mode):
    program = start(native, env=GC_MODES[mode])
    before = take(program, tmp_path, "recorder")
    program.step("lose 1000")
    program.step("hold 300000")
    dump = take(program, tmp_path, "recorder")
    status = Path(f"/proc/{program.pid}/status").read_text()
    kernel = {name: int(size) * 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}
    assert_is_explained(dump)
    assert dump.resident == pytest.approx(kernel["VmRSS"], rel=0.05)
    assert dump.areas["files"] == pytest.approx(kernel["RssFile"], rel=0.1)
    assert dump.areas["code"] + dump.areas["loader"] == pytest.approx(kernel["RssShmem"], rel=0.1)
    assert dump.areas["used"] - before.areas["used"] == pytest.approx(
        1000 * LOST_CHUNK + 300_000 * 88, rel=0.05
    )
    assert dump.areas["regions"] > 300_000 * 32
    assert dump.areas["stacks"] and dump.areas["bookkeeping"] and not dump.areas["unread"]
    assert dump.areas["other"] < dump.resident * 0.02


def shares_of(dump):
    assert_is_explained(dump)
    assert not dump.malloc.is_partial
    return {area: f"{dump.areas[area] / dump.resident:.2%}" for area in ("unexplained", "other")}


def test_little_of_a_web_service_is_unexplained(start, tmp_path):
    program = start(build("samples/Web"))
    program.step()
    print(shares_of(take(program, tmp_path, "recorder")))


@pytest.mark.soak
def test_little_of_any_sample_is_unexplained(start, tmp_path):
    leaks = build("samples/Leaks")
    for name in run("dotnet", leaks, status=2).stderr.split("names:")[1].split():
        with start(leaks, name) as program:
            program.step()
            print(name, shares_of(take(program, tmp_path, "recorder")))


@pytest.mark.soak
def test_little_of_a_busy_service_is_unexplained(start, tmp_path):
    shop, port = build("tests/verdict/Shop"), verdict_recording.free_ports()
    service = start(shop, "serve", port)
    with verdict_recording.load(shop, port, seed=1, cwd=tmp_path):
        for _ in range(5):
            time.sleep(3)
            dump = take(service, tmp_path, "recorder")
            print(shares_of(dump), dict(dump.areas), dump.malloc, dump.lost)


@pytest.mark.parametrize("kind", ["recorder", "heap", "full"])
def test_chunks_count_for_the_objects_that_lead_to_them(start, native, tmp_path, kind):
    program = start(native, recorder=kind == "recorder", env={"DOTNET_GCgen0size": "4000000"})
    for step in ("compress 100", "lose 200", "scatter"):
        program.step(step)
    dump = take(program, tmp_path, kind)
    owners = dump.owners()
    entries = "System.Collections.Generic.Dictionary<System.String, System.IntPtr>.Entry[]"
    for owner in ("Native.Inside", "Native.Numbered", "Native.Garbage", "System.IntPtr[]", entries):
        assert owners[owner] == pytest.approx(100 * CHUNK, rel=0.1), owner
    # An address that lingers in a library's memory can cut a chain short, or keep a chunk from being lost.
    assert owners["Native.Chain"] >= CHUNK
    (zlib,) = (size for owner, size in owners.items() if owner.endswith("ZLibStreamHandle"))
    assert zlib == pytest.approx(100 * 330_000, rel=0.2)
    assert 180 <= dump.lost[LOST_CHUNK] <= 200
    assert dump.lost[CHUNK] == 0
    assert dump.malloc.lost_bytes < 200 * LOST_CHUNK + 1_000_000
    assert dump.malloc.used_bytes == sum(owners.values()) + dump.malloc.library_bytes + dump.malloc.lost_bytes


def test_the_recorders_own_memory_is_not_lost(start, native, tmp_path):
    program = start(native)
    idle = take(program, tmp_path, "recorder")
    program.step("hold 500000")
    dumps = [take(program, tmp_path, "recorder") for _ in range(3)]
    assert max(dump.malloc.lost_bytes for dump in dumps) < 100_000
    assert dumps[0].malloc.recorder_bytes > idle.malloc.recorder_bytes + 50_000
    assert idle.malloc.recorder_bytes < 100_000
    assert dumps[-1].owners()["Native.Small"] == pytest.approx(500_000 * 88, rel=0.01)


@pytest.mark.parametrize("allocator", ["jemalloc", "mimalloc"])
def test_another_allocator_is_one_area(start, native, tmp_path, allocator):
    program = start(native, env={"LD_PRELOAD": f"lib{allocator}.so.2"})
    for step in ("lose 1000", "compress 10", "return 1000"):
        program.step(step)
    dump = take(program, tmp_path, "recorder")
    assert_is_explained(dump)
    assert (dump.malloc.allocator, dump.facts) == (allocator, {"areas", "residency"})
    assert dump.areas["unread"] > 1000 * 41_000
    assert dump.areas["used"] == dump.areas["free"] == 0


def test_a_tight_container_gets_areas_without_owners(start, native, tmp_path):
    with MemoryGroup() as group:
        program = start(native, launcher=[*group.prefix, "dotnet"])
        program.step("hold 1000000")
        group.leave_room(30)
        dump = NativeDump(program.collect(tmp_path / "a.dump", "--pause"))
        assert group.kills() == 0
        program.kill()
    assert_is_explained(dump)
    assert dump.facts == {"areas", "residency"}
    assert dump.areas["used"] == pytest.approx(1_000_000 * 88, rel=0.1)
