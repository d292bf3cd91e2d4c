"""GcDump.Testing, restored from the package that the build made."""

import json
import shlex

import pytest
from harness import BUILD, GCROOT, ROOT, exclusively, gcdump, run

PASSING = [
    "collected",
    "collected async",
    "released by a finalizer",
    "released by a timer",
    "steady",
    "steady async",
]
LEAKING = ["not collected", "not collected async", "growing", "growing async", "growing snapshots"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assertions")
    # The package is unpacked afresh, as NuGet's cache would keep an earlier build of the same version.
    restore = ["--source", BUILD / "lib/gcdump", f"-p:RestorePackagesPath={folder}/packages"]
    with exclusively("dotnet-build"):
        project = ROOT / "tests/programs/Assertions"
        run("dotnet", "build", project, *restore, "--artifacts-path", folder, "--disable-build-servers")
    return folder / "bin/Assertions/debug/Assertions.dll"


@pytest.fixture(scope="module")
def outcomes(program):
    env = {"GCDUMP_SNAPSHOT_DIR": str(program.parent / "heap dumps")}
    return json.loads(gcdump("run", "--", "dotnet", program, env=env).stdout)


@pytest.mark.parametrize("name", PASSING)
def test_what_does_not_leak_passes(outcomes, name):
    assert outcomes[name] == "passed"


@pytest.mark.parametrize("name", LEAKING)
def test_a_failure_shows_the_path_and_keeps_the_dump(outcomes, name):
    message = outcomes[name]
    assert message.startswith("LeakException") and "static Theme.Changed" in message
    (command,) = [shlex.split(line) for line in message.splitlines() if "$ gcroot" in line]
    assert "Theme.Changed" in run(GCROOT, *command[2:]).stdout


def test_only_failures_and_named_snapshots_leave_dumps(outcomes, program):
    gcdump("verify", outcomes["path"])
    assert len(list((program.parent / "heap dumps").iterdir())) == 1 + 1 + 4 + 4 + 3 + 1


def test_a_scenario_that_cannot_be_awaited_is_refused(outcomes):
    assert "AssertNoGrowthAsync" in outcomes["async void"]


def test_nothing_passes_without_the_recorder(program):
    outcomes = json.loads(run("dotnet", program).stdout)
    for name in [*PASSING, *LEAKING, "snapshot"]:
        assert "gcdump check -- dotnet test" in outcomes[name]
