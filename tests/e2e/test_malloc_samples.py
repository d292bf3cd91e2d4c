"""The recorder's samples of malloc: that they name the line, and harm no program."""

from collections import Counter

import pytest
from confinement import MemoryGroup
from harness import BUILD, ROOT, build, gcdump, run
from native_dump import NativeDump

SOURCES = ROOT / "tests/programs/Native"


@pytest.fixture(scope="module")
def native():
    return build(SOURCES)


def compiled(path, *options):
    run("cc", "-shared", "-fPIC", "-fno-builtin", "-pthread", "-o", path, SOURCES / "library.c", *options)
    return path


def line_of(remark):
    lines = (SOURCES / "Leaks.cs").read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"// {remark}"))
    return f"Leaks.cs:{number}"


def samples_at(dump, remark):
    return [sample for sample in dump.samples() if line_of(remark) in sample.places]


def take(program, folder, *options):
    return NativeDump(program.collect(folder / "a.dump", *options))


def test_lost_pointers_have_their_line_and_age(start, native, tmp_path):
    program = start(native)
    program.step("lose 50")
    small = samples_at(take(program, tmp_path), "lost")
    assert len(small) >= 10
    program.step("return 2000")
    program.step("lose 950")
    dump = take(program, tmp_path)
    lost = samples_at(dump, "lost")
    assert sum(sample.weight for sample in lost) == pytest.approx(1000 * 41_000, rel=0.1)
    assert {sample.size for sample in lost} == {41_000}
    assert sum(sample.reach == "nothing" for sample in lost) > len(lost) * 0.9
    assert lost[len(small) - 1].time_ms == small[-1].time_ms < lost[len(small)].time_ms
    assert not samples_at(dump, "returned") and not samples_at(dump, "resized")


@pytest.mark.parametrize(
    "step, remark, owner",
    [("compress 100", "undisposed", "ZLibStreamHandle"), ("hash 30000", "hashing", "SafeEvpMdCtxHandle")],
)
def test_a_library_that_is_loaded_late_has_owner_and_line(start, native, tmp_path, step, remark, owner):
    # A method that is replaced in the middle of its loop has the loop's line for the calls that it inlines.
    program = start(native, env={"DOTNET_TieredCompilation": "0"})
    program.step(step)
    dump = take(program, tmp_path)
    (owned,) = (size for name, size in dump.owners().items() if name.endswith(owner))
    weight = sum(sample.weight for sample in samples_at(dump, remark) if str(sample.owner).endswith(owner))
    assert weight == pytest.approx(owned, rel=0.4)


@pytest.mark.parametrize("options", [["-Wl,-z,lazy"], ["-fno-plt", "-Wl,-z,now,-z,relro"]])
def test_every_kind_of_allocation_is_sampled_each_time_a_library_is_loaded(start, native, tmp_path, options):
    library = compiled(tmp_path / "library.so", *options)
    program = start(native)
    for _ in range(3):
        assert program.step(f"call 2 {library} lose") == ["0"]
    sizes = Counter(sample.size for sample in samples_at(take(program, tmp_path), "calling"))
    assert sizes == {size: 6 for size in range(70_000, 70_700, 100)}


def test_forks_signals_and_exits_among_busy_threads(start, native, tmp_path):
    library = compiled(tmp_path / "library.so", "-Wl,-z,nodelete")
    program = start(native)
    assert program.step(f"apart 1 {library} atThreadExit") == ["0"]
    for _ in range(20):
        assert program.step(f"apart 0 {library} atThreadExit") == ["0"]
    for count, function in [(2, "keepBusy"), (30, "inForks"), (1000, "inSignals")]:
        assert program.step(f"call {count} {library} {function}") == ["0"]
    dump = take(program, tmp_path)
    assert "samples" in dump.facts and not dump.malloc.is_partial
    assert sum(sample.size == 70_000 for sample in dump.samples()) <= 2
    assert (program.stop(), program.stderr) == (0, "")


def test_nothing_is_sampled_where_a_preloaded_library_wraps_malloc(start, native, tmp_path):
    source = "void* __libc_malloc(unsigned long); void* malloc(unsigned long n) { return __libc_malloc(n); }"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "wrapper.so", input=source)
    program = start(native, env={"LD_PRELOAD": str(tmp_path / "wrapper.so")})
    program.step("lose 50")
    assert take(program, tmp_path).facts == {"areas", "residency", "malloc"}


@pytest.mark.parametrize(
    "how", [{"options": ["--no-malloc-samples"]}, {"env": {"GCDUMP_MALLOC_SAMPLES": "0"}}]
)
def test_sampling_can_be_turned_off(start, native, tmp_path, how):
    if "env" in how:
        recorder = {"DOTNET_GCPath": str(BUILD / "lib/gcdump/libgcdump_gc.so")}
        how = {"recorder": False, "env": how["env"] | recorder}
    program = start(native, **how)
    program.step("lose 50")
    assert take(program, tmp_path).facts == {"areas", "residency", "malloc"}


def test_samples_give_way_when_memory_is_short(start, native, tmp_path):
    library = compiled(tmp_path / "library.so")
    with MemoryGroup() as group:
        program = start(native, launcher=[*group.prefix, "dotnet"])
        assert program.step(f"call 600 {library} lose") == ["0"]
        assert len(take(program, tmp_path).samples()) > 4000
        group.leave_room(3)
        # A snapshot looks at the room first, and so does not leave it to the watching thread.
        gcdump("collect", "-p", program.pid, "-o", tmp_path / "b.dump", status=2)
        group.leave_room(500)
        program.step("return 100")
        warnings = gcdump("collect", "-p", program.pid, "-o", tmp_path / "b.dump").stderr
        assert (program.stop(), group.kills()) == (0, 0)
    assert "stopped sampling malloc" in warnings
    assert "samples" not in NativeDump(tmp_path / "b.dump").facts
