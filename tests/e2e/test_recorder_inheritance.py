"""The program cannot tell that it was forked: the child holds nothing of its, and ends without a signal."""

import pytest
from harness import build, gcdump, report, run

# Handlers may start threads, as those of gRPC do, so it matters which process they run in.
FORK_AWARE_LIBRARY = r"""
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void before(void) { fprintf(stderr, "before %d\n", getpid()); }
static void after(void) { fprintf(stderr, "after %d\n", getpid()); }
__attribute__((constructor)) static void load(void) { pthread_atfork(before, after, NULL); }
"""


@pytest.fixture(scope="module")
def strained():
    return build("tests/programs/Strained")


def tally(program):
    return dict(zip(("rounds", "failures", "signals"), map(int, program.step("tally")[0].split())))


@pytest.mark.parametrize("dumps", [30, pytest.param(1000, marks=pytest.mark.soak)])
def test_ports_can_be_bound_again_and_new_files_run(start, strained, tmp_path, dumps):
    program = start(strained)
    program.step("reuse")
    for _ in range(dumps):
        program.collect(tmp_path / "a.dump")
    counts = tally(program)
    print(f"{dumps} dumps: {counts}")
    assert (counts["failures"], program.stderr) == (0, "")
    assert counts["rounds"] > 0


def test_a_dump_sends_no_sigchld(start, strained, tmp_path):
    program = start(strained)
    program.step("children")
    for _ in range(5):
        program.collect(tmp_path / "a.dump")
    assert tally(program)["signals"] == 0
    program.step("reuse")
    while tally(program)["signals"] == 0:
        assert tally(program)["rounds"] < 1000, "the program misses the signals of its own children too"


def test_fork_handlers_run_in_the_program_itself(start, strained, tmp_path):
    run("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "aware.so", input=FORK_AWARE_LIBRARY)
    program = start(strained)
    program.step("load")
    program.collect(tmp_path / "a.dump")
    assert program.stderr.splitlines() == [f"before {program.pid}", f"after {program.pid}"]


@pytest.mark.parametrize("source", ["recorder", "core"])
def test_a_frozen_segment_that_the_program_registered(start, strained, tmp_path, source):
    program = start(strained)
    program.step("freeze")
    dump = (
        program.collect(tmp_path / "a.dump")
        if source == "recorder"
        else program.core(tmp_path / "core", "full")
    )
    (row,) = [row for row in report("stat", dump)["types"] if row["name"] == "Strained.Fossil"]
    assert row["count"] == 100
    gcdump("verify", dump)
