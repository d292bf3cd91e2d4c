"""The recorder in a process that was started without it: `attach`, `detach` and `collect --attach`."""

import os
import shutil
import time
from pathlib import Path

import holder
import pexpect
import platforms
import pytest
import runtimes
from confinement import as_user, public_copy, unshared
from harness import BUILD, GC_MODES, GCDUMP, ROOT, TIMEOUT, build, gcdump, report, run
from runtimes import NET8, NET9, NET10, NET11

VERSIONS = [NET8, NET9, NET10, NET11]
OWNER = 61_234
HOLDERS_LEAK = ("static-event", "leak", "Holder.Program.Changed", 20_200, "Holder.Program.Leak")


@pytest.fixture(scope="module")
def recorded():
    return build("tests/programs/Recorded")


@pytest.fixture
def plain(start, recorded):
    """Starts tests/programs/Recorded without the recorder."""
    return lambda **options: start(recorded, recorder=False, **options)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def own_threads(program):
    names = []
    for task in Path(f"/proc/{program.pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text().strip())
        except OSError:
            continue
    return sorted(name for name in names if name.startswith("gcdump"))


def pointers_into_recorder(program):
    """How many words of the other libraries' data lead into the recorder's library, as hooks do."""
    mappings = [line.split() for line in Path(f"/proc/{program.pid}/maps").read_text().splitlines()]
    spans = [(*(int(part, 16) for part in line[0].split("-")), line[1], line[-1]) for line in mappings]
    own = [(low, high) for low, high, _, name in spans if name.endswith("libgcdump_gc.so")]
    found = 0
    with open(f"/proc/{program.pid}/mem", "rb", buffering=0) as memory:
        for low, high, access, name in spans:
            if name.endswith("libSystem.Native.so") and access in ("r--p", "rw-p"):
                memory.seek(low)
                words = memoryview(memory.read(high - low)).cast("Q")
                found += sum(first <= word < last for word in words for first, last in own)
    return found


def findings(*dumps):
    return [
        (each["rule"], each["severity"], each["holder"], each["count"], each["allocated_at"][0]["method"])
        for each in report("diff", *dumps)["findings"]
        if each["severity"] == "leak"
    ]


@pytest.mark.parametrize("server", ["0", "1"])
@pytest.mark.parametrize("version", VERSIONS)
def test_the_findings_are_those_of_a_recorded_run(tmp_path, version, server):
    results = []
    for recorder in (False, True):
        with holder.start(version=version, recorder=recorder, env={"DOTNET_gcServer": server}) as program:
            first = program.collect(tmp_path / "a.dump", "--attach", "--settle")
            program.step("leak")
            second = program.collect(tmp_path / "b.dump")
            assert program.stderr == ""
        assert holder.own_counts(first) == holder.LIVE
        gcdump("verify", second)
        results.append(findings(first, second))
    assert results == [[HOLDERS_LEAK]] * 2


def test_a_single_file_application_is_attached_to_run_and_checked(start, tmp_path):
    executable = platforms.publish_single_file(tmp_path / "app")
    for recorder in (False, True):
        program = start(executable, recorder=recorder, launcher=())
        first = program.collect(tmp_path / "a.dump", *([] if recorder else ["--attach"]))
        program.step("leak")
        assert findings(first, program.collect(tmp_path / "b.dump")) == [HOLDERS_LEAK]
        assert (program.stop(), program.stderr) == (0, "")
    slowly = "for step in 1 2 3 4 5 6 7 8; do echo leak; sleep 0.5; done"
    checked = report("check", "--", "sh", "-c", f"{slowly} | {executable}", cwd=tmp_path, status=1)
    assert [each["holder"] for each in checked["findings"] if each["fails"]] == ["Holder.Program.Changed"]


def test_the_handles_that_follow_samples_are_in_no_dump_and_go_with_the_recorder(plain, tmp_path):
    program = plain()
    program.step("add 1")
    query = "SELECT count(*) AS total FROM roots WHERE kind LIKE '%weak%'"

    def weak_handles(dump):
        return report("sql", "-e", query, dump)[0]["total"]

    before = weak_handles(program.core(tmp_path / "before.core"))
    gcdump("attach", "-p", program.pid)
    program.step("add 50000")
    assert weak_handles(program.core(tmp_path / "during.core")) > before + 100
    assert weak_handles(program.collect(tmp_path / "a.dump")) <= before
    gcdump("detach", "-p", program.pid)
    assert weak_handles(program.core(tmp_path / "after.core")) <= before


def test_what_was_there_before_is_not_taken_for_growth(plain, tmp_path):
    program = plain()
    program.step("add 300000")
    first = program.collect(tmp_path / "a.dump", "--attach")
    assert "before the recorder was attached" in gcdump("leaks", first).stdout
    # Long enough for ages to speak, and each step has a few samples.
    for _ in range(16):
        program.step("add 600")
        time.sleep(0.4)
    found = report("leaks", program.collect(tmp_path / "b.dump"))["findings"]
    assert [each["holder"] for each in found if each["severity"] == "leak"] == []
    assert "Recorded.Population.s_members" in [each[2] for each in findings(first, tmp_path / "b.dump")]


def test_triggers_are_set_changed_and_ended(plain, tmp_path):
    program = plain()
    assert (
        str(tmp_path / "one")
        in gcdump("attach", "-p", program.pid, "--every=50ms", "-o", tmp_path / "one").stdout
    )
    wait_until(lambda: len(list(tmp_path.glob("one/*.dump"))) >= 2)
    refusal = gcdump("attach", "-p", program.pid, "--at-exit", "-o", "/dev/null/dumps", status=2)
    assert "triggers are as before" in refusal.stderr
    gcdump("attach", "-n", "Recorded", "--at-exit", "-o", tmp_path / "two")
    wait_until(lambda: "gcdump-timer" not in own_threads(program))
    assert (program.stop(), program.stderr) == (0, "")
    (last,) = tmp_path.glob("two/*.dump")
    assert report("heap", last)["process"]["label"] == "exit"


@pytest.mark.parametrize("version", [NET8, NET10])
def test_running_out_of_memory_leaves_a_dump(plain, tmp_path, version):
    program = plain(launcher=runtimes.launcher(version), env={"DOTNET_GCHeapHardLimit": "4000000"})
    gcdump("attach", "-p", program.pid)
    print("fill 200", file=program.process.stdin, flush=True)
    program.process.wait(TIMEOUT)
    (dump,) = tmp_path.glob("*.dump")
    assert "Recorded.Link" in gcdump("leaks", dump).stdout


def test_detaching_leaves_no_hook_thread_socket_or_descriptor(plain, private_folder, tmp_path):
    program = plain()
    program.step("socket")
    descriptors = len(os.listdir(f"/proc/{program.pid}/fd"))
    for _ in range(3):
        gcdump("attach", "-p", program.pid, "--every", "1h", "--when-heap", "9GB", cwd=tmp_path)
        assert program.step("socket") != [""] and pointers_into_recorder(program) > 0
        gcdump("detach", "-p", program.pid)
        assert program.step("socket") == [""] and pointers_into_recorder(program) == 0
        wait_until(
            lambda: own_threads(program) == [] and len(os.listdir(f"/proc/{program.pid}/fd")) == descriptors
        )
        assert not list(private_folder.glob(f"gcdump-{program.pid}-*"))
    assert "it has no recorder" in gcdump("detach", "-p", program.pid, status=2).stderr
    assert "--attach" in gcdump("collect", "-p", program.pid, cwd=tmp_path, status=2).stderr
    assert (program.stop(), program.stderr) == (0, "")


def test_without_a_socket_the_recorder_does_not_stay_and_a_deleted_one_comes_back(plain, tmp_path):
    sockets = tmp_path / "sockets"
    program = plain(env={"GCDUMP_SOCKET_DIR": str(sockets)})
    assert "cannot create a socket" in gcdump("attach", "-p", program.pid, status=2).stderr
    assert program.step("socket") == [""]
    wait_until(lambda: own_threads(program) == [])
    sockets.mkdir()
    for _ in range(2):
        gcdump("verify", program.collect(tmp_path / "a.dump", "--attach"))
        os.unlink(*program.step("socket"))
    assert program.stop() == 0


def test_objects_that_wait_for_their_finalizer_keep_their_line(plain, tmp_path):
    program = plain()
    gcdump("attach", "-p", program.pid)
    for step in ["block", "finalizables 5000", "compact"]:
        program.step(step)
    query = "SELECT sum(objects) AS total FROM sites WHERE type = 'Recorded.Mortal'"
    assert report("sql", "-e", query, program.collect(tmp_path / "a.dump"))[0]["total"] > 100


def test_a_recorder_that_is_the_collector_takes_triggers_and_stays(start, recorded, tmp_path):
    program = start(recorded)
    gcdump("attach", "-p", program.pid, "--every", "50ms", cwd=tmp_path)
    wait_until(lambda: list(tmp_path.glob("*.dump")))
    assert "stays until it exits" in gcdump("detach", "-p", program.pid, status=2).stderr


@pytest.mark.parametrize("answers, is_attached", [(["y"], True), (["no", "yes"], False)])
def test_collect_offers_it_on_a_terminal(plain, tmp_path, answers, is_attached):
    program = plain()
    terminal = pexpect.spawn(
        str(GCDUMP), ["collect", "-p", str(program.pid), "-o", str(tmp_path / "a.dump")], timeout=TIMEOUT
    )
    for answer in answers:
        terminal.expect_exact("[y/N]")
        terminal.sendline(answer)
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    gcdump("verify", tmp_path / "a.dump")
    assert bool(own_threads(program)) == is_attached


def test_pause_alone_loads_nothing(plain, tmp_path):
    program = plain()
    program.collect(tmp_path / "a.dump", "--pause")
    assert "libgcdump" not in Path(f"/proc/{program.pid}/maps").read_text()


@pytest.mark.parametrize(
    "variable",
    [
        "DOTNET_EnableDiagnostics",
        "DOTNET_EnableDiagnostics_IPC",
        "DOTNET_EnableDiagnostics_Profiler",
        "COMPlus_EnableDiagnostics_Profiler",
        "CORECLR_ENABLE_NOTIFICATION_PROFILERS",
    ],
)
def test_settings_that_turn_profilers_off_are_honoured(plain, tmp_path, variable):
    program = plain(env={variable: "0"})
    refusal = gcdump("collect", "-p", program.pid, "--attach", cwd=tmp_path, status=2).stderr
    assert f"{variable}=0" in refusal and "--pause" in refusal
    assert "libgcdump" not in Path(f"/proc/{program.pid}/maps").read_text()


@pytest.mark.parametrize("name", ["libclrgc.so", "libclrgcexp.so"])
def test_a_collector_that_is_not_the_built_in_one_is_not_touched(plain, tmp_path, name):
    program = plain(env={"DOTNET_GCName": name})
    assert "built-in collector" in gcdump("attach", "-p", program.pid, status=2).stderr
    assert own_threads(program) == [] and program.step("socket") == [""]
    result = gcdump("collect", "-p", program.pid, "--attach", "--pause", "-o", tmp_path / "a.dump")
    assert "built-in collector" in result.stderr
    gcdump("verify", tmp_path / "a.dump")
    assert (program.stop(), program.stderr) == (0, "")


@pytest.mark.parametrize("recorder", [False, True])
@pytest.mark.parametrize("version", [NET8, NET10])
def test_beside_the_profiler_of_an_agent(start, recorded, tmp_path, version, recorder):
    agent = tmp_path / "agent.so"
    run("cc", "-shared", "-fPIC", ROOT / "tests/programs/MockAgent/agent.c", "-o", agent)
    profiler = {
        "CORECLR_ENABLE_PROFILING": "1",
        "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}",
        "CORECLR_PROFILER_PATH": str(agent),
    }
    program = start(recorded, recorder=recorder, launcher=runtimes.launcher(version), env=profiler)
    program.step("add 5000")
    first = program.collect(tmp_path / "a.dump", "--attach")
    heard = program.stderr.count("collected")
    for step in ["halve", "compact", "add 100"]:
        program.step(step)
    assert program.stderr.count("collected") == heard + 1
    (row,) = [
        row
        for row in report("diff", first, program.collect(tmp_path / "b.dump"))["types"]
        if row["name"] == "Recorded.Member"
    ]
    assert (row["new"], row["survived"], row["freed"]) == (100, 2500, 2500)
    assert program.stop() == 0


def test_as_the_same_user_without_privileges_and_as_root_with_a_private_installation(start, recorded):
    owner = as_user(OWNER)
    with public_copy(recorded) as folder:
        env = {"TMPDIR": str(folder), "HOME": str(folder)}
        programs = [
            start(
                folder / "app/Recorded.dll", recorder=False, launcher=[*owner, "dotnet"], env=env, cwd=folder
            )
            for _ in range(2)
        ]
        run(
            *owner,
            folder / "bin/gcdump",
            "collect",
            "-p",
            programs[0].pid,
            "--attach",
            "-o",
            "a.dump",
            env=env,
            cwd=folder,
        )
        (folder / "lib").chmod(0o700)
        run(folder / "bin/gcdump", "collect", "-p", programs[1].pid, "--attach", "-o", "b.dump", cwd=folder)
        for name in ("a.dump", "b.dump"):
            gcdump("verify", folder / name)
        wait_until(lambda: all(path.is_socket() for path in folder.glob("gcdump-*")))


def test_into_a_container_that_has_no_copy_of_gcdump(plain, private_folder, tmp_path):
    hide = 'mount -t tmpfs none "$0" && mount -t tmpfs none "$TMPDIR" && exec "$@"'
    container = [*unshared("--pid", "--fork", "--mount-proc"), "sh", "-c", hide, BUILD / "lib"]
    inside = private_folder / "inside"
    inside.mkdir()
    program = plain(launcher=[*container, "dotnet"], env={"TMPDIR": str(inside)})
    for _ in range(2):
        dump = program.collect(tmp_path / "a.dump", "--attach")
        assert report("heap", dump)["process"]["pid"] == 1
        gcdump("detach", "-p", program.pid)
    mapped = {
        line.split(maxsplit=5)[5]
        for line in Path(f"/proc/{program.pid}/maps").read_text().splitlines()
        if "libgcdump" in line
    }
    assert len(mapped) == 1 and mapped.pop().endswith("(deleted)")
    assert not list(Path(f"/proc/{program.pid}/root{inside}").glob("gcdump-*"))
    assert (program.stop(), program.stderr) == (0, "")


FORK_HANDLER = """
#include <pthread.h>
#include <unistd.h>
static void* wait_long(void* unused) { sleep(1000); return unused; }
static void restart(void) { pthread_t thread; pthread_create(&thread, 0, wait_long, 0); pthread_setname_np(thread, "helper"); }
__attribute__((constructor)) static void load(void) { pthread_atfork(0, restart, 0); }
"""


def test_a_thread_that_an_earlier_fork_handler_starts_is_the_programs(plain, tmp_path):
    run(
        "cc",
        "-D_GNU_SOURCE",
        "-shared",
        "-fPIC",
        "-x",
        "c",
        "-",
        "-o",
        tmp_path / "handler.so",
        input=FORK_HANDLER,
    )
    program = plain(env={"LD_PRELOAD": str(tmp_path / "handler.so")})
    gcdump("verify", program.collect(tmp_path / "a.dump", "--attach", "-t", 60))
    assert "helper\n" in [path.read_text() for path in Path(f"/proc/{program.pid}/task").glob("*/comm")]


BUSY = {"DOTNET_GCgen0size": "200000", "DOTNET_GCGen0MaxBudget": "200000", "DOTNET_PROCESSOR_COUNT": "2"}
MODES = ["workstation", "background", "server"]
SOAK = pytest.mark.soak
NEEDS_CONDA = pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")


def start_busy(plain, launcher, mode):
    program = plain(launcher=launcher, env={**GC_MODES[mode], **BUSY})
    program.step("busy")
    program.step("progress")
    return program


@pytest.mark.parametrize(
    "version, count",
    [
        *((version, 3) for version in VERSIONS),
        *(pytest.param(version, 500, marks=SOAK) for version in VERSIONS),
        *(pytest.param(major, 500, marks=[SOAK, NEEDS_CONDA]) for major in (8, 9, 10)),
    ],
)
@pytest.mark.parametrize("mode", MODES)
def test_every_snapshot_of_a_busy_program_is_sound(plain, tmp_path, mode, version, count):
    launcher = runtimes.launcher(version) if version in VERSIONS else runtimes.conda_launcher(version)
    program = start_busy(plain, launcher, mode)
    for _ in range(count):
        assert gcdump("collect", "-p", program.pid, "--attach", "-o", tmp_path / "a.dump").stderr == ""
        gcdump("verify", "--no-cache", tmp_path / "a.dump")
    program.step("progress")
    assert (program.stop(), program.stderr) == (0, "")


@pytest.mark.parametrize("rounds", [4, pytest.param(100, marks=SOAK)])
@pytest.mark.parametrize("mode", ["background", "datas"])
@pytest.mark.parametrize("version", VERSIONS)
def test_attaching_and_detaching_under_load(plain, tmp_path, version, mode, rounds):
    program = start_busy(plain, runtimes.launcher(version), mode)
    for _ in range(rounds):
        gcdump("attach", "-p", program.pid)
        program.step("progress")
        gcdump("verify", "--no-cache", program.collect(tmp_path / "a.dump"))
        gcdump("detach", "-p", program.pid)
    program.step("progress")
    assert (program.stop(), program.stderr) == (0, "")
