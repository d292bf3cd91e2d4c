"""Long runs of real programs under the generational engine, in each mode and with the heap verified."""

import contextlib
import json
import re
import statistics
import time
from pathlib import Path

import frameworks
import pytest
from engine_modes import EAGER, MODES, VERIFIED, run_under
from harness import ROOT, Program, build, run

pytestmark = pytest.mark.soak
EACH_MODE = pytest.mark.parametrize("mode", MODES)


def collections_in(stats):
    return sum(map(int, re.findall(r"gen\d (\d+)", stats)))


@EACH_MODE
def test_every_sample_runs(mode):
    leaks = build("samples/Leaks")
    names = run("dotnet", leaks, status=2).stderr.split("names:")[1].split()
    env, collections = {**MODES[mode], "DOTNET_GCgen0size": "40000"}, 0
    for command in [*([leaks, name] for name in names), [build("samples/Web")]]:
        for twin in ([], ["--fixed"]):
            result = run_under([*VERIFIED, "--stats"], *command, *twin, input="\n" * 3, env=env)
            assert result.stdout.split()[-4:] == ["ready", "done", "done", "done"]
            collections += collections_in(result.stderr)
    assert collections > 10 * len(names)


@EACH_MODE
def test_xunit_runs(mode):
    env = {**MODES[mode], **EAGER, **frameworks.QUIET}
    result = run_under([*VERIFIED, "--stats"], frameworks.assembly("XunitV3"), env=env)
    assert "Total: 50, Errors: 0, Failed: 0" in result.stdout
    assert collections_in(result.stderr) > 0


@EACH_MODE
def test_the_compiler_writes_the_same_assembly(mode, tmp_path):
    project = ROOT / "samples/Leaks"
    query = [
        "-t:Compile",
        "-p:ProvideCommandLineArgs=true",
        "-p:SkipCompilerExecution=true",
        "-nodeReuse:false",
    ]
    answer = run(
        "dotnet",
        "msbuild",
        project,
        "-restore",
        *query,
        f"-p:IntermediateOutputPath={tmp_path}/",
        "-getItem:CscCommandLineArgs",
        "-getProperty:RoslynTargetsPath",
    ).stdout
    answer = json.loads(answer)
    compiler = Path(answer["Properties"]["RoslynTargetsPath"], "bincore/csc.dll")
    arguments = [item["Identity"] for item in answer["Items"]["CscCommandLineArgs"]]

    run("dotnet", compiler, *arguments, cwd=project)
    expected = (tmp_path / "Leaks.dll").read_bytes()
    (tmp_path / "Leaks.dll").unlink()
    result = run_under(
        [*VERIFIED, "--stats"], compiler, *arguments, cwd=project, env={**MODES[mode], **EAGER}
    )
    assert (tmp_path / "Leaks.dll").read_bytes() == expected
    assert collections_in(result.stderr) > 10


@EACH_MODE
def test_a_large_graph_survives_threads_that_rewire_it(mode):
    env = {**MODES[mode], "TORTURE_STEPS": "1500000", "TORTURE_NODES": "100000"}
    run_under(VERIFIED, build("tests/programs/Collector"), "Torture", env=env)


def resident_bytes(program):
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{program.pid}/status").read_text())[0]) * 1024


def test_a_web_service_stays_flat_for_ten_minutes():
    """All modes at once. A step is 400 requests."""
    options = [*VERIFIED, "--stats"]
    with contextlib.ExitStack() as stack:
        programs = {
            mode: stack.enter_context(Program(build("samples/Web"), "--fixed", options=options, env=env))
            for mode, env in MODES.items()
        }
        sizes = {mode: [] for mode in MODES}
        end = time.monotonic() + 600
        while time.monotonic() < end:
            for mode, program in programs.items():
                program.step()
                sizes[mode].append(resident_bytes(program))
            time.sleep(1)

    for mode, program in programs.items():
        fifth = len(sizes[mode]) // 5
        early, late = (statistics.median(sizes[mode][start:][:fifth]) for start in (fifth, 4 * fifth))
        print(
            f"{mode}: {400 * len(sizes[mode]):,} requests, {early / 1e6:.1f} -> {late / 1e6:.1f} MB",
            program.stderr,
        )
        assert program.process.returncode == 0
        assert late < 1.05 * early
