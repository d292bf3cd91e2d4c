"""`ps` and `collect` on a process that runs without the recorder."""

import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import holder
import pytest
import runtimes
from harness import GCDUMP, TIMEOUT, gcdump, report


@pytest.fixture
def scratch(private_folder):
    """The program's TMPDIR, under a name that is not ASCII."""
    folder = private_folder / "é x"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def program(scratch):
    with holder.start(version=runtimes.NET8, env={"TMPDIR": str(scratch)}) as running:
        yield running
        # A SIGCONT cancels the stop that a late createdump waits for, so only a stopped program gets one.
        if "T (stopped)" in Path(f"/proc/{running.pid}/status").read_text():
            os.kill(running.pid, signal.SIGCONT)


def private_folders(scratch):
    return list(scratch.glob("gcdump-core-*"))


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ps_lists_it(program):
    (line,) = [line for line in gcdump("ps").stdout.splitlines() if line.split()[0] == str(program.pid)]
    assert "Holder" in line and runtimes.NET8 in line


def test_a_dump_is_taken_and_the_core_deleted(program, scratch, tmp_path):
    # The process's own runtime serves, so nothing has to be installed.
    gcdump(
        "collect",
        "-p",
        program.pid,
        "--pause",
        "-o",
        tmp_path / "a.dump",
        env={"HOME": "/", "NUGET_PACKAGES": "/"},
    )
    assert holder.own_counts(tmp_path / "a.dump") == holder.LIVE
    assert report("heap", tmp_path / "a.dump")["process"]["pause_us"] > 0
    assert holder.SECRET.encode("utf-16-le") not in (tmp_path / "a.dump").read_bytes()
    assert private_folders(scratch) == []


# The first question is whether to attach.
@pytest.mark.parametrize("answer", [None, b"n\nn\n", b"n\ny\n"])
def test_it_needs_consent(answer, program, tmp_path):
    command = ["collect", "-p", program.pid, "-o", tmp_path / "a.dump"]
    if answer is None:
        assert "--pause" in gcdump(*command, status=2).stderr
    else:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        gcdump(*command, stdin=terminal, stderr=terminal, status=0 if answer == b"n\ny\n" else 2)
        os.close(keyboard)
        os.close(terminal)
    assert (tmp_path / "a.dump").exists() == (answer == b"n\ny\n")


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGKILL, None], ids=["interrupt", "kill", "timeout"]
)
def test_nothing_is_left_when_collect_ends_early(ending, program, scratch, tmp_path):
    os.kill(program.pid, signal.SIGSTOP)
    command = [GCDUMP, "collect", "-p", str(program.pid), "--pause", "-t", "600" if ending else "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True) as collect:
        if ending:
            wait_until(lambda: private_folders(scratch) or collect.poll() is not None)
            assert private_folders(scratch)[0].stat().st_mode & 0o777 == 0o700
            os.killpg(collect.pid, ending)
        assert (b"not written a core within 1 s" in collect.communicate(timeout=60)[1]) == (ending is None)
    wait_until(lambda: not private_folders(scratch))
    os.kill(program.pid, signal.SIGCONT)
    program.step()
    assert private_folders(scratch) == [] and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "complaint, calls, status",
    [("GetStatus fopen(/proc/1/status) FAILED", 3, 0), ("Error writing data to dump file", 1, 2)],
)
def test_a_refused_core_is_asked_for_again_unless_writing_failed(start, tmp_path, complaint, calls, status):
    # A thread that ends at the wrong moment cannot be had to order, so a script refuses the first two times.
    original = runtimes.folder(runtimes.NET10)
    root = shutil.copytree(original.parents[2], tmp_path / "dotnet")
    log = tmp_path / "calls"
    (root / original.relative_to(original.parents[2]) / "createdump").write_text(
        f'#!/bin/sh\necho >> {log}\n[ $(wc -l < {log}) -gt 2 ] && exec {original}/createdump "$@"\n'
        f'echo "{complaint}" >&2\nexit 1\n'
    )
    launcher = [root / "dotnet", *runtimes.launcher(runtimes.NET10)[1:]]
    program = start(holder.assembly(), recorder=False, launcher=launcher)
    gcdump("collect", "-p", program.pid, "--pause", "-o", tmp_path / "a.dump", status=status)
    assert len(log.read_text()) == calls


def test_turned_off_diagnostics_are_named(tmp_path):
    with holder.start(env={"DOTNET_EnableDiagnostics": "0"}) as program:
        assert "gcore" in gcdump("collect", "-p", program.pid, "--pause", cwd=tmp_path, status=2).stderr


def test_an_old_runtime_is_refused_before_it_is_paused(tmp_path):
    program = holder.build("tests/programs/Idle")
    with holder.start(version=runtimes.NET7, program=program) as running:
        assert "ran .NET 7" in gcdump("collect", "-p", running.pid, "--pause", cwd=tmp_path, status=2).stderr
        assert "ran .NET 7" in gcdump("stat", running.core(tmp_path / "core"), status=2).stderr
