"""When a snapshot fails, the host runs on, `collect` says why, and no file, process or socket is left."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from confinement import as_user, on_tmpfs, public_copy, unshared
from harness import GCDUMP, TIMEOUT, Program, build, gcdump, report, run

# Ids that no account is likely to have.
OWNER, STRANGER = 61001, 61002


@pytest.fixture(scope="module")
def recorded():
    return build("tests/programs/Recorded")


@pytest.fixture
def host(start, recorded):
    """A program whose snapshots take long enough to be caught in the act."""
    program = start(recorded)
    program.step("fill 30")
    return program


def children_of(pid):
    return [int(word) for word in run("pgrep", "-P", pid, status=None).stdout.split()]


def snapshots_of(program):
    """The processes that walk its heap. Each has a keeper for its parent."""
    return [child for keeper in children_of(program.pid) for child in children_of(keeper)]


def state_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    return None


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def start_collect(program, path, *options):
    command = [GCDUMP, "collect", "-p", str(program.pid), "-o", path, *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def stop_if_at_work(child):
    """Stops a snapshot's process, unless it has not yet left its host's ways or has already finished."""
    with contextlib.suppress(OSError):
        if Path(f"/proc/{child}/oom_score_adj").read_text().strip() == "1000":
            os.kill(child, signal.SIGSTOP)
            wait_until(lambda: state_of(child) in ("T", "Z", None))
            return state_of(child) == "T"
    return False


def frozen_snapshot(program, path, *options):
    """Starts `collect`, and stops the snapshot's process before it is done. Returns both."""
    for _ in range(20):
        client = start_collect(program, path, *options)
        while client.poll() is None:
            for child in filter(stop_if_at_work, snapshots_of(program)):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    client.wait(0.1)
                if client.poll() is None:
                    return client, child
        client.communicate()
        path.unlink(missing_ok=True)
    pytest.fail("every snapshot was over before it could be stopped")


def failure_of(client):
    errors = client.communicate(timeout=TIMEOUT)[1]
    assert client.returncode == 2
    return errors


def assert_unharmed(program, folder):
    wait_until(lambda: not children_of(program.pid))
    assert not list(folder.iterdir())
    program.step("churn 100")
    gcdump("verify", program.collect(folder / "afterwards.dump", "--settle"))
    assert (program.stop(), program.stderr) == (0, "")


@pytest.mark.parametrize("options, cause", [("size=8k", "No space left"), ("ro", "Read-only file system")])
def test_a_disk_that_takes_no_dump(start, recorded, tmp_path, options, cause):
    program = start(recorded)
    result = run(*on_tmpfs(tmp_path, options), GCDUMP, "collect", "-p", program.pid, "-o", tmp_path, status=2)
    assert cause in result.stderr and result.stdout == ""
    assert_unharmed(program, tmp_path)


def test_automatic_dumps_onto_a_full_disk(start, recorded, tmp_path):
    launcher = [
        *on_tmpfs(tmp_path, "size=8k"),
        GCDUMP,
        "run",
        "--every",
        "50ms",
        "-o",
        tmp_path,
        "--",
        "dotnet",
    ]
    program = start(recorded, recorder=False, launcher=launcher)
    wait_until(lambda: "No space left" in program.stderr)
    (row,) = [row for row in report("ps") if row["pid"] == program.pid]
    assert "No space left" in row["note"]
    assert program.stop() == 0
    assert len(program.stderr.splitlines()) == 1


def test_a_read_only_socket_folder(start, recorded, tmp_path):
    variables = {"GCDUMP_SOCKET_DIR": str(tmp_path)}
    program = start(recorded, launcher=[*on_tmpfs(tmp_path, "ro"), "dotnet"], env=variables)
    assert "Read-only file system" in program.stderr
    assert f"no socket in {tmp_path}" in gcdump("collect", "-p", program.pid, status=2, cwd=tmp_path).stderr
    assert program.stop() == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_child(host, tmp_path, private_folder, number):
    client, child = frozen_snapshot(host, tmp_path / "a.dump")
    os.kill(child, number)
    with contextlib.suppress(ProcessLookupError):
        os.kill(child, signal.SIGCONT)
    assert f"ended by signal {number.value}" in failure_of(client)
    assert list(private_folder.glob(f"dotnet-diagnostic-{host.pid}-*"))
    assert_unharmed(host, tmp_path)


def test_a_killed_keeper_takes_the_child_along(host, tmp_path):
    client, child = frozen_snapshot(host, tmp_path / "a.dump")
    (keeper,) = children_of(host.pid)
    assert {row["pid"] for row in report("ps")}.isdisjoint({keeper, child})
    os.kill(keeper, signal.SIGKILL)
    assert "ended by signal 9" in failure_of(client)
    assert_unharmed(host, tmp_path)


def test_a_child_that_hangs(host, tmp_path):
    client, _ = frozen_snapshot(host, tmp_path / "a.dump", "-t", "2")
    assert "time limit" in failure_of(client)
    assert_unharmed(host, tmp_path)


def test_a_killed_client(host, tmp_path):
    client, _ = frozen_snapshot(host, tmp_path / "a.dump")
    client.kill()
    client.communicate()
    assert_unharmed(host, tmp_path)


def test_two_collects_at_once_take_turns(host, tmp_path):
    first, child = frozen_snapshot(host, tmp_path / "a.dump")
    second = start_collect(host, tmp_path / "b.dump")
    assert "time limit" in gcdump("collect", "-p", host.pid, "-t", 0.2, cwd=tmp_path, status=2).stderr
    assert snapshots_of(host) == [child]
    os.kill(child, signal.SIGCONT)
    for client, name in [(first, "a.dump"), (second, "b.dump")]:
        assert client.communicate(timeout=TIMEOUT)[1] == ""
        gcdump("verify", tmp_path / name)


def test_an_exit_in_the_middle_of_a_snapshot(host, tmp_path):
    (socket,) = host.step("socket")
    client, child = frozen_snapshot(host, tmp_path / "a.dump")
    print("exit 5", file=host.process.stdin, flush=True)
    assert host.process.wait(TIMEOUT) == 5
    assert "exited" in failure_of(client)
    wait_until(lambda: state_of(child) in ("Z", None))
    assert not list(tmp_path.iterdir()) and not os.path.exists(socket)


def test_a_process_that_has_exited_is_not_blamed_on_another_user(host, tmp_path):
    os.kill(host.pid, signal.SIGKILL)
    wait_until(lambda: state_of(host.pid) == "Z" and len(os.listdir(f"/proc/{host.pid}/task")) == 1)
    assert "has exited" in gcdump("collect", "-p", host.pid, cwd=tmp_path, status=2).stderr


def test_a_host_that_ignores_its_children(start, recorded, tmp_path):
    assert_unharmed(start(recorded, launcher=["env", "--ignore-signal=CHLD", "dotnet"]), tmp_path)


def test_pid_1_with_a_sidecar_that_shares_only_a_folder(start, recorded, tmp_path, tmp_path_factory):
    container = unshared("--pid", "--fork", "--mount-proc")
    shared = {"GCDUMP_SOCKET_DIR": str(tmp_path_factory.mktemp("shared"))}
    program = start(recorded, launcher=[*container, "dotnet"], env=shared)

    assert "in another container" in run(*container, GCDUMP, "ps", env=shared).stdout
    for choice in (["-p", 1], ["-n", "Recorded"]):
        run(*container, GCDUMP, "collect", *choice, "-o", tmp_path / "a.dump", env=shared)
        assert report("heap", tmp_path / "a.dump")["process"]["pid"] == 1
        (tmp_path / "a.dump").unlink()
    assert_unharmed(program, tmp_path)
    assert not os.listdir(shared["GCDUMP_SOCKET_DIR"])


@pytest.fixture
def unprivileged(recorded):
    """A program of a user without privileges, and a function that runs gcdump as any user."""
    owner = as_user(OWNER)
    with public_copy(recorded) as folder:
        # Without tiering, the runtime starts no threads of its own accord.
        variables = {"TMPDIR": str(folder), "HOME": str(folder), "DOTNET_TieredCompilation": "0"}
        launcher = [*owner, folder / "bin/gcdump", "run", "--", "dotnet"]
        assembly = folder / "app" / recorded.name
        with Program(assembly, recorder=False, launcher=launcher, env=variables, cwd=folder) as program:

            def collect_as(uid, status):
                command = [folder / "bin/gcdump", "collect", "-p", program.pid, "-o", "a.dump"]
                return run(*as_user(uid), *command, env=variables, cwd=folder, status=status)

            yield program, collect_as, folder


def test_a_user_without_privileges_and_root_may_ask(unprivileged, tmp_path):
    program, collect_as, folder = unprivileged
    collect_as(OWNER, status=0)
    assert (folder / "a.dump").stat().st_uid == OWNER
    gcdump("verify", folder / "a.dump")
    assert_unharmed(program, tmp_path)


def test_another_user_is_refused_even_if_the_socket_is_opened_up(unprivileged, tmp_path):
    program, collect_as, folder = unprivileged
    assert "another user" in collect_as(STRANGER, status=2).stderr
    os.chmod(program.step("socket")[0], 0o666)
    assert "only its own user or root" in collect_as(STRANGER, status=2).stderr
    assert not (folder / "a.dump").exists()
    assert_unharmed(program, tmp_path)


def test_a_failed_fork(unprivileged, tmp_path):
    program, _, _ = unprivileged
    limit = [*as_user(OWNER), "prlimit", "--pid", program.pid]
    run(*limit, "--nproc=1:")
    assert "cannot fork" in gcdump("collect", "-p", program.pid, cwd=tmp_path, status=2).stderr
    run(*limit, "--nproc=1000:")
    assert_unharmed(program, tmp_path)
