"""Dumps of programs that are short of memory, or out of it. None may cost a program its life."""

import contextlib
import re
import signal
import time

import holder
import pexpect
import pytest
import runtimes
from confinement import MemoryGroup, on_tmpfs
from harness import GC_MODES, GCDUMP, TIMEOUT, Program, build, gcdump, report, run

HEAP_LIMIT = 64 << 20
LIMITED_HEAP = {"DOTNET_GCHeapHardLimit": f"{HEAP_LIMIT:x}", "DOTNET_PROCESSOR_COUNT": "2"}
# By default the collector keeps to three quarters of a container.
WHOLE_CONTAINER = {"DOTNET_GCHeapHardLimitPercent": "5F"}


@pytest.fixture(scope="module")
def strained():
    return build("tests/programs/Strained")


@contextlib.contextmanager
def contained(assembly, folder, megabytes=None, **options):
    """A program in a control group of its own, in which the kernel must kill nothing."""
    with MemoryGroup() as group:
        if megabytes:
            group.limit_to(megabytes * 1_000_000)
        with Program(assembly, launcher=[*group.prefix, "dotnet"], cwd=folder, **options) as program:
            yield program, group
            program.step()
        assert group.kills() == 0


def most_in_use(group):
    with group.peak() as peak:
        time.sleep(2)
        return peak()


def count_of(dump, name):
    return sum(row["count"] for row in report("stat", dump)["types"] if row["name"] == name)


@pytest.mark.parametrize(
    "percent, dumps", [(95, 3), *(pytest.param(share, 20, marks=pytest.mark.soak) for share in (70, 85, 95))]
)
def test_a_busy_program_in_a_nearly_full_container(strained, tmp_path, percent, dumps):
    with contained(strained, tmp_path) as (program, group):
        program.step("cache 468")
        program.step("busy")
        group.limit_to(limit := most_in_use(group) * 100 // percent)
        figures = []
        for _ in range(dumps):
            with group.peak() as peak:
                before = peak()
                printed = gcdump("collect", "-p", program.pid, "--pause", "-o", tmp_path / "a.dump").stdout
                figures.append((peak() - before, float(re.findall(r"paused for ([\d.]+) ms", printed)[0])))
            # One more may be on its way into the cache.
            assert count_of(tmp_path / "a.dump", "Strained.Cache.Entry") in (6_500_000, 6_500_001)
        gcdump("verify", tmp_path / "a.dump")
        extras, pauses = map(sorted, zip(*figures))
        print(f"{percent}% of {limit / 1e6:.0f} MB, {dumps} dumps; median and most:", end=" ")
        print(
            f"{extras[dumps // 2] / 1e6:.1f} and {extras[-1] / 1e6:.1f} MB, {pauses[dumps // 2]} and {pauses[-1]} ms"
        )


@pytest.mark.parametrize("dumps", [5, pytest.param(200, marks=pytest.mark.soak)])
def test_a_paused_walk_is_sound_while_code_comes_and_goes(tmp_path, dumps):
    """Such a walk reads the runtime's types in place, where any other has a copy."""
    with contained(build("tests/programs/Recorded"), tmp_path) as (program, group):
        program.step("fill 150")
        program.step("busy")
        for _ in range(dumps):
            # Too little for a second copy of the process.
            group.leave_room(150)
            gcdump("verify", program.collect(tmp_path / "a.dump", "--pause"))
            program.step("progress")


def test_a_long_array_of_strings_in_a_nearly_full_container(strained, tmp_path):
    with contained(strained, tmp_path) as (program, group):
        program.step("strings 120")
        group.leave_room(20)
        result = gcdump("collect", "-p", program.pid, "--pause", "--values", "-o", tmp_path / "a.dump")
    assert "Strings were not compared" in result.stderr
    assert count_of(tmp_path / "a.dump", "System.String") >= 2_500_000
    gcdump("verify", tmp_path / "a.dump")


def test_what_collect_does_as_the_room_shrinks(strained, tmp_path):
    with contained(strained, tmp_path) as (program, group):
        program.step("cache 150")
        command = ["collect", "-p", str(program.pid), "-o", str(tmp_path / "a.dump")]
        group.leave_room(4)
        errors = gcdump(*command, "--pause", status=2).stderr
        assert "needs at least" in errors and "container's limit" in errors and "--pause" not in errors
        group.leave_room(25)
        assert "--pause allows that" in gcdump(*command, status=2).stderr
        assert not list(tmp_path.iterdir())

        terminal = pexpect.spawn(str(GCDUMP), command, timeout=TIMEOUT)
        terminal.expect_exact("Go on? [y/N]")
        terminal.sendline("y")
        terminal.expect("the program paused")
        assert terminal.wait() == 0

        # Enough for a program that writes little, though not for a second copy of the heap.
        group.leave_room(80)
        gcdump("verify", program.collect(tmp_path / "b.dump"))
        with group.without_killing_one():
            assert "--pause allows that" in gcdump(*command, status=2).stderr


def test_a_snapshot_is_stopped_before_a_running_program_copies_too_much(strained, tmp_path):
    with MemoryGroup() as group, Program(strained, launcher=[*group.prefix, "dotnet"]) as program:
        program.step("cache 300")
        program.step("busy")
        group.limit_to(most_in_use(group) + 70_000_000)
        command = ["collect", "-p", program.pid, "-o", tmp_path / "a.dump"]
        while (result := gcdump(*command, status=None)).returncode == 0:
            pass
        # On a busy machine the kernel may be quicker than the guard, and then kills the child alone.
        assert "--pause allows that" in result.stderr or "memory ran out" in result.stderr
        program.step()


@pytest.mark.parametrize("dumped", [False, True])
def test_the_recorder_forgets_rather_than_crowd_the_program_out(strained, tmp_path, dumped):
    with contained(strained, tmp_path, 268, env=WHOLE_CONTAINER) as (program, group):
        program.step("cache 100")
        if dumped:
            program.collect(tmp_path / "a.dump", "--pause")
        program.step("shuffle")
        program.step("cache 225")
        for _ in range(10):
            program.step("shuffle")
        group.leave_room(500)
        warnings = gcdump("collect", "-p", program.pid, "-o", tmp_path / "b.dump").stderr
        assert ("stopped following objects" in warnings) == dumped


def test_history_gives_way_to_native_memory_without_a_collection(strained, tmp_path):
    with contained(strained, tmp_path) as (program, group):
        program.step("cache 100")
        program.collect(tmp_path / "a.dump")
        for _ in range(15):
            program.step("shuffle")
        used = group.usage()
        group.leave_room(40)
        deadline = time.monotonic() + TIMEOUT
        while group.usage() > used - 10_000_000:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        program.step("native 45")


def run_out(strained, folder, kind, *launcher, **variables):
    """Lets the program die for lack of memory."""
    result = run(*launcher, "dotnet", strained, input=f"{kind}\n", cwd=folder, env=variables, status=None)
    assert result.returncode == -signal.SIGABRT, result.stderr
    return result


def test_one_dump_is_written_before_the_exception(start, strained, tmp_path):
    program = start(strained, env=LIMITED_HEAP)
    program.step("large 1")
    program.step("small 1")
    (dump,) = tmp_path.iterdir()
    assert program.stderr == f"gcdump: memory ran out. To see who holds it: gcdump leaks {dump}\n"
    assert count_of(dump, "System.Byte[]") > 100
    assert report("heap", dump)["process"]["label"] == "out of memory"


@pytest.mark.parametrize("engine", ["generational", "zero"])
def test_our_own_collectors_dump_at_their_end_too(strained, tmp_path, engine):
    run_out(strained, tmp_path, "large", GCDUMP, "run", "--engine", engine, "--", **LIMITED_HEAP)
    (dump,) = tmp_path.iterdir()
    assert count_of(dump, "System.Byte[]") > 100


def test_the_dump_at_the_end_can_be_turned_off(strained, tmp_path):
    run_out(strained, tmp_path, "large", GCDUMP, "run", "--no-oom-dump", "--", **LIMITED_HEAP)
    assert not list(tmp_path.iterdir())


def test_the_dump_at_the_end_needs_no_writable_working_folder(start, strained, tmp_path, tmp_path_factory):
    sockets = tmp_path_factory.mktemp("sockets")
    launcher = [*on_tmpfs(tmp_path, "ro"), "env", "-C", tmp_path, "dotnet"]
    start(strained, options=["--socket-dir", sockets], launcher=launcher, env=LIMITED_HEAP).step("large 1")
    assert len(list(sockets.glob("*.dump"))) == 1


def crash_core(strained, folder, kind, **variables):
    """It waits for the core and not for the exit: the runtime may hang when several threads crash at once."""
    core = folder / "core"
    variables |= {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpName": str(core)}
    launcher = ["sh", "-c", 'exec dotnet "$@" 2>&1', "sh"]
    program = Program(strained, recorder=False, launcher=launcher, env=variables, cwd=folder)
    try:
        print(kind, file=program.process.stdin, flush=True)
        program.read_until("[createdump] Target process is alive")
    finally:
        program.kill()
    return core


@pytest.mark.parametrize("version", [runtimes.NET8, runtimes.NET9, None, runtimes.NET11])
def test_a_core_has_the_heaps_hard_limit(tmp_path, version):
    limit = 0x3123456
    core = holder.take_core(tmp_path / "core", version=version, env={"DOTNET_GCHeapHardLimit": f"{limit:x}"})
    assert report("heap", core)["gc"]["hard_limit"] == limit


def test_a_crash_core_keeps_what_the_stacks_of_throwing_threads_hold(strained, tmp_path):
    """The runtime's debugging library crashes on such stacks."""
    core = crash_core(strained, tmp_path, "nested", **LIMITED_HEAP)
    assert count_of(core, "System.Byte[]") > 100


@pytest.mark.parametrize("times", [1, pytest.param(10, marks=pytest.mark.soak)])
@pytest.mark.parametrize("source", ["recorder", "core"])
@pytest.mark.parametrize("mode", ["background", "server"])
@pytest.mark.parametrize(
    "kind, culprit", [("small", "s_small"), ("large", "s_large"), ("threads", "s_shared")]
)
def test_the_culprit_comes_first(strained, tmp_path, kind, culprit, mode, source, times):
    for _ in range(times):
        if source == "core":
            crash_core(strained, tmp_path, kind, **LIMITED_HEAP, **GC_MODES[mode])
        else:
            run_out(strained, tmp_path, kind, GCDUMP, "run", "--", **LIMITED_HEAP, **GC_MODES[mode])
        (dump,) = tmp_path.iterdir()
        result = report("leaks", dump)
        assert f"Strained.Exhaustion.{culprit}" in result["findings"][0]["holder"]
        assert "Memory ran out, against the heap's hard limit of 67.1 MB" in result["conclusion"]
        dump.unlink()


@pytest.mark.parametrize("kind, has_run_out", [("parallel", True), ("throw", False)])
def test_a_crash_is_put_down_to_memory_by_its_exception(strained, tmp_path, kind, has_run_out):
    conclusion = report("leaks", crash_core(strained, tmp_path, kind, **LIMITED_HEAP))["conclusion"]
    assert ("Memory ran out" in conclusion) == has_run_out
    assert "second dump" not in conclusion


def test_the_dump_at_the_end_on_net11(start, strained, tmp_path):
    start(strained, launcher=runtimes.launcher(runtimes.NET11), env=LIMITED_HEAP).step("large 1")
    (dump,) = tmp_path.iterdir()
    assert "hard limit of 67.1 MB" in report("leaks", dump)["conclusion"]


def test_the_limit_of_a_container_is_named(strained, tmp_path):
    with contained(strained, tmp_path, 200) as (program, _):
        program.step("small 1")
    (dump,) = tmp_path.iterdir()
    assert "container's limit of 200" in report("leaks", dump)["conclusion"]


def await_dump(folder):
    deadline = time.monotonic() + TIMEOUT
    while not (dumps := list(folder.glob("*.dump"))):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    (dump,) = dumps
    return dump


def test_a_share_of_the_container_counts_native_memory(strained, tmp_path):
    with contained(strained, tmp_path, 200, options=["--when-memory", "80%"]) as (program, _):
        program.step("native 100")
        assert not list(tmp_path.iterdir())
        program.step("native 60")
        gcdump("verify", await_dump(tmp_path))


def test_a_share_of_the_heap_limit_counts_outside_a_container(start, strained, tmp_path):
    # With its control groups out of sight, it is in no container, wherever the test runs.
    launcher = [*on_tmpfs("/sys/fs/cgroup", "ro"), "dotnet"]
    program = start(strained, options=["--when-memory", "50%"], env=LIMITED_HEAP, launcher=launcher)
    program.step("cache 10")
    assert not list(tmp_path.iterdir())
    program.step("cache 40")
    assert count_of(await_dump(tmp_path), "Strained.Cache.Entry") > 200_000
