"""Snapshots of a program that allocates, collects, compiles and unloads on several threads at once."""

import pytest
import runtimes
from harness import GC_MODES, build, gcdump


def take_snapshots(start, folder, mode, count, **options):
    small = {"DOTNET_GCgen0size": "200000", "DOTNET_GCGen0MaxBudget": "200000", "DOTNET_PROCESSOR_COUNT": "2"}
    program = start(build("tests/programs/Recorded"), env={**GC_MODES[mode], **small}, **options)
    program.step("busy")
    program.step("progress")
    for _ in range(count):
        assert gcdump("collect", "-p", program.pid, "-o", folder / "a.dump").stderr == ""
        gcdump("verify", "--no-cache", folder / "a.dump")
    program.step("progress")
    assert (program.stop(), program.stderr) == (0, "")


@pytest.mark.parametrize("count", [5, pytest.param(500, marks=pytest.mark.soak)])
@pytest.mark.parametrize("mode", GC_MODES)
def test_every_snapshot_of_a_busy_program_is_sound(start, tmp_path, mode, count):
    take_snapshots(start, tmp_path, mode, count)


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.soak)])
@pytest.mark.parametrize("mode", ["background", "datas"])
def test_every_snapshot_is_sound_on_net11(start, tmp_path, mode, count):
    take_snapshots(start, tmp_path, mode, count, launcher=runtimes.launcher(runtimes.NET11))
