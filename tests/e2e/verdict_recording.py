"""Runs a case of tests/verdict, and takes its dumps."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import peers
from harness import Program, build, gcdump
from verdict_cases import STEPPED, Case, Plan

DUMPS_OF_STEPS = 6
SECONDS_BETWEEN_DUMPS = 6

# For a service: the seconds of load before the first dump under load, and the number of such dumps.
SCHEDULES = {
    Plan.BUG: (10, 8),
    Plan.WARM: (40, 20),
    Plan.COLD: (SECONDS_BETWEEN_DUMPS, 11),
    Plan.CORES: (40, 10),
    Plan.GCDUMP: (40, 10),
}

# The load is stopped after the last dump. This ends one that was left behind.
MOST_SECONDS_OF_LOAD = 900

# A service and its mocks get a block of ports, below those that the kernel hands out.
# Each process starts at another block.
PORTS_IN_BLOCK = 10
_BLOCKS = range(20_000, 32_000, PORTS_IN_BLOCK)
_next_block = itertools.count(os.getpid() * 101)


def record(case: Case, folder: Path) -> Path:
    """Makes a folder with the case's dumps, whose names sort by time. It appears whole or not at all."""
    assembly = build(case.project)
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    paths = (partial / f"{number:02}.dump" for number in itertools.count(1))
    for _ in range(2 if case.plan is Plan.RESTARTED else 1):
        with tempfile.TemporaryDirectory() as cwd:
            (_record_steps if case.plan in STEPPED else _record_service)(case, assembly, Path(cwd), paths)
    # The .dump of a core is a hundredth of its size, and has the same kind of source, pid and time.
    for core in sorted(partial.glob("*.core")):
        gcdump("convert", core, "-o", core.with_suffix(".dump"))
        core.unlink()
    return partial.rename(folder)


def _record_steps(case: Case, assembly: Path, cwd: Path, paths: Iterator[Path]) -> None:
    arguments = [case.argument, "fixed"] if case.plan is Plan.FIXED else [case.argument]
    with Program(assembly, *arguments, env=case.answer.env, cwd=cwd) as program:
        program.collect(next(paths))
        for _ in range(DUMPS_OF_STEPS - 1):
            program.step()
            program.collect(next(paths))


def _record_service(case: Case, assembly: Path, cwd: Path, paths: Iterator[Path]) -> None:
    port = free_ports()
    bug = [case.argument] if case.plan is Plan.BUG else []
    recorder = case.plan not in (Plan.CORES, Plan.GCDUMP)
    warm_up, count = SCHEDULES[case.plan]
    service = Program(assembly, "serve", port, *bug, recorder=recorder, env=case.answer.env, cwd=cwd)
    try:
        if case.plan is Plan.COLD:
            service.collect(next(paths))
        with load(assembly, port, seed=zlib.crc32(case.name.encode()) % 1_000_000, cwd=cwd):
            due = time.monotonic() + warm_up
            for _ in range(count):
                time.sleep(max(due - time.monotonic(), 0))
                due = time.monotonic() + SECONDS_BETWEEN_DUMPS
                _dump(service, case.plan, next(paths))
    finally:
        # An orderly end would wait for requests that a bug has left stuck.
        service.kill()


def _dump(service: Program, plan: Plan, path: Path) -> None:
    if plan is Plan.CORES:
        service.core(path.with_suffix(".core"))
    elif plan is Plan.GCDUMP:
        peers.collect_gcdump(service.pid, path.with_suffix(".gcdump"))
    else:
        service.collect(path)


@contextlib.contextmanager
def load(assembly: Path, port: int, seed: int, cwd: Path) -> Iterator[None]:
    command = ["dotnet", str(assembly), "drive", str(port), str(MOST_SECONDS_OF_LOAD)]
    env = {**os.environ, "SEED": str(seed)}
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=env, cwd=cwd
        ) as driver:
            try:
                yield
                status = driver.poll()
            finally:
                driver.kill()
        log.seek(0)
        assert status is None, f"the load ended before the last dump, with status {status}\n{log.read()}"


def free_ports() -> int:
    """The first of a block of free ports, which no other thread is given."""
    for _ in _BLOCKS:
        first = _BLOCKS[next(_next_block) % len(_BLOCKS)]
        with contextlib.suppress(OSError):
            for port in range(first, first + PORTS_IN_BLOCK):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            return first
    raise AssertionError("no block of ports is free")
