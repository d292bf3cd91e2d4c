"""`gcdump check -- dotnet test` with the real packages of five frameworks, under both runners."""

import contextlib
import json
import os
import shlex
import signal
import uuid
from pathlib import Path

import pytest
import runtimes
from frameworks import FRAMEWORKS, QUIET, assembly, assembly_for_net8, dotnet_test
from harness import GCROOT, ROOT, gcdump, run

# For each fault: the rule, holder and type that must be found.
FAULTS = {
    "event": ("static-event", "Shop.Prices.Changed", "Shop.Cart"),
    "cache": ("unbounded-cache", "Shop.QuoteCache.quotes", "Shop.Quote"),
    "timer": ("timer", "System.Threading.TimerQueue", "Shop.StockPoller"),
}
CLASS = "Shop.Tests.CheckoutTests"
RUNNERS = pytest.mark.parametrize("runner", FRAMEWORKS)


def check(folder, command, suite, status, **variables):
    env = {**QUIET, "SUITE": suite, **variables}
    return json.loads(
        gcdump("check", "--format", "json", "--", *command, cwd=folder, env=env, status=status).stdout
    )


def without_msbuild(runner, folder):
    """A cheaper way to the same test hosts."""
    return (
        ["dotnet", "test", *map(assembly, FRAMEWORKS[runner])]
        if runner == "vstest"
        else dotnet_test(runner, folder)
    )


def found(result):
    return sorted((f["host"], f["rule"], f["holder"], f["type"], f["count"]) for f in result["findings"])


def expected(runner, faults):
    return sorted((f"Shop.{name}", *FAULTS[fault], 50) for name in FRAMEWORKS[runner] for fault in faults)


def assert_clean(result, runner):
    assert (result["findings"], result["warnings"]) == ([], [])
    scope = "50 tests"
    assert result["hosts"] == [{"name": f"Shop.{name}", "scope": scope} for name in FRAMEWORKS[runner]]


@RUNNERS
def test_fixed_twin_passes_and_leaves_nothing(runner, tmp_path):
    assert_clean(check(tmp_path, dotnet_test(runner, tmp_path), "", 0), runner)
    assert not (tmp_path / "gcdump-dumps").exists()
    assert not list(Path(os.environ["TMPDIR"]).glob("gcdump-check-*"))


@RUNNERS
def test_subscribers_cache_entries_and_timers_fail(runner, tmp_path):
    result = check(tmp_path, dotnet_test(runner, tmp_path), "event,cache,timer", 1)
    assert (found(result), result["errors"]) == (expected(runner, FAULTS), [])
    for finding in result["findings"]:
        assert finding["fails"] and finding["severity"] == "leak"
        assert len(finding["tests"]) >= 40
        assert set(finding["tests"]) <= {f"{CLASS}.Case{number:02}" for number in range(1, 51)}
        assert "/tests/frameworks/Shared/" in finding["allocated_at"][0]["file"]
        assert finding["type"] in run(GCROOT, *shlex.split(finding["gcroot"])[1:], cwd=tmp_path).stdout

    (kept,) = (tmp_path / "gcdump-dumps").glob("run-*")
    assert found(json.loads(gcdump("check", "--format", "json", kept, status=1).stdout)) == found(result)


def test_a_few_leaking_tests_and_finished_instances_are_found(tmp_path):
    result = check(tmp_path, without_msbuild("vstest", tmp_path), "burst,instance", 1)
    for name in FRAMEWORKS["vstest"]:
        # NUnit runs all tests of a class on one instance.
        instances = 1 if name == "NUnit" else 3
        assert [row[1:] for row in found(result) if row[0] == f"Shop.{name}"] == [
            ("finished-test", "Shop.Prices.Changed", CLASS, instances),
            (*FAULTS["event"], 14),
        ]


def test_the_first_tests_and_a_registry_by_type_are_found_with_their_lines(tmp_path):
    result = check(tmp_path, ["dotnet", assembly("NUnit")], "early,registry", 1)
    early, registry = sorted(result["findings"], key=lambda finding: finding["holder"])
    assert (early["holder"], early["count"]) == ("Shop.Audit.Entries", 6)
    assert early["tests"] == [f"{CLASS}.Case{number:02}" for number in range(2, 8)]
    assert (registry["holder"], registry["count"]) == ("Shop.Bus.Handlers", 50)
    place = early["allocated_at"][0]
    assert "AuditEntry(" in Path(place["file"]).read_text().splitlines()[place["line"] - 1]


def test_mocks_dynamic_and_objects_that_cannot_be_disposed_are_no_finding(tmp_path):
    command = ["check", "-o", "report.txt", "--", "dotnet", assembly("XunitV3")]
    assert gcdump(*command, cwd=tmp_path, env={**QUIET, "SUITE": "mocks"}).stderr == ""
    assert (tmp_path / "report.txt").read_text().splitlines() == [
        "Checked Shop.XunitV3: 50 tests",
        "",
        "gcdump check passed: no leak found.",
    ]


def test_numbers_which_have_no_age_are_found_by_the_dumps_on_the_way(tmp_path):
    (finding,) = check(tmp_path, ["dotnet", assembly("NUnit")], "numbers", 1)["findings"]
    assert finding["holder"] == "Shop.Audit.Amounts"


def test_work_that_is_just_ending_is_no_finding_wherever_the_run_is_recorded(tmp_path):
    # Longer than the address of a socket can be.
    temporary = tmp_path / ("long" * 30)
    temporary.mkdir()
    for suite, last_dumps in (("numbers,ending", 2), ("", 1)):
        command = ["check", "--keep-dumps", "--dumps", f"{last_dumps}", "--", "dotnet", assembly("NUnit")]
        gcdump(*command, cwd=tmp_path, env={**QUIET, "SUITE": suite, "TMPDIR": str(temporary)})
        (journal,) = tmp_path.glob(f"{last_dumps}/run-*/*/journal")
        assert journal.read_text().count("\nlast ") == last_dumps


@pytest.mark.parametrize("chosen", [None, "5"])
def test_a_host_keeps_its_own_delay_of_tiered_compilation(chosen, tmp_path):
    variables = {"DOTNET_TC_CallCountingDelayMs": chosen} if chosen else {}
    seen = tmp_path / "delay"
    check(tmp_path, ["dotnet", "test", assembly("XunitV2")], "delay", 0, DELAY_FILE=str(seen), **variables)
    assert seen.read_text() == (chosen or "")


def test_a_known_timer_hides_no_other(tmp_path):
    def timers(suite, *options, status):
        command = [
            "check",
            "--format",
            "json",
            "--baseline",
            "known.json",
            *options,
            "--",
            "dotnet",
            assembly("NUnit"),
        ]
        result = json.loads(
            gcdump(*command, cwd=tmp_path, env={**QUIET, "SUITE": suite}, status=status).stdout
        )
        return [[(each["type"], each["count"]) for each in result[key]] for key in ("findings", "suppressed")]

    known = [("Shop.StockPoller", 50)]
    assert timers("timer", "--update-baseline", status=0) == [[], known]
    assert timers("timer,reminder", status=1) == [[("Shop.Reminder", 10)], known]


@RUNNERS
def test_a_failing_test_fails_the_run(runner, tmp_path):
    result = check(tmp_path, dotnet_test(runner, tmp_path, "NUnit"), "failure", 3)
    assert (result["passed"], result["findings"], len(result["errors"])) == (False, [], 1)


@pytest.mark.parametrize("framework", ["MSTest", "NUnit", "XunitV3"])
def test_last_snapshot_comes_before_the_assembly_is_torn_down(framework, tmp_path):
    result = check(tmp_path, ["dotnet", assembly(framework)], "cache,teardown", 1)
    assert found(result) == [(f"Shop.{framework}", *FAULTS["cache"], 50)]


def test_a_run_of_no_tests_is_an_error(tmp_path):
    result = check(
        tmp_path, ["dotnet", "test", assembly("XunitV2"), "--filter", "FullyQualifiedName=None"], "", 2
    )
    assert "no test was seen to run in Shop.XunitV2: it has none, or none matched" in result["errors"][0]


def processes_with(variable):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if variable.encode() in (process / "environ").read_bytes():
                yield process


def test_build_servers_stay_on_without_our_libraries(tmp_path):
    for name in ("A", "B"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.csproj").write_text('<Project Sdk="Microsoft.NET.Sdk" />')
    (tmp_path / "Directory.Build.props").write_text((ROOT / "Directory.Build.props").read_text())
    (tmp_path / "Two.slnx").write_text(
        '<Solution><Project Path="A/A.csproj"/><Project Path="B/B.csproj"/></Solution>'
    )
    # These give the build servers of its own, by which the test knows them.
    token = uuid.uuid4().hex
    own = {"SharedCompilationId": token, "MSBUILDNODEHANDSHAKESALT": token, "MSBUILDDISABLENODEREUSE": "0"}
    try:
        build = ["dotnet", "build", "-m:2", "-nodeReuse:true", "-p:UseSharedCompilation=true"]
        # A pipe would stay open as long as the servers do.
        with open(tmp_path / "log", "w") as log:
            gcdump("check", "--", *build, cwd=tmp_path, env=own, status=2, stdout=log, stderr=log)
        assert "no test host or other .NET program was recorded" in (tmp_path / "log").read_text()
        servers = {(p / "cmdline").read_text(): (p / "maps").read_text() for p in processes_with(token)}
        assert any("VBCSCompiler" in command for command in servers)
        assert any("nodemode" in command for command in servers)
        assert not any("libgcdump" in maps or "GcDump.Hook" in maps for maps in servers.values())
    finally:
        for process in processes_with(token):
            os.kill(int(process.name), signal.SIGKILL)


@pytest.mark.soak
@RUNNERS
@pytest.mark.parametrize("attempt", range(20))
def test_fixed_twin_always_passes(runner, attempt, tmp_path):
    assert_clean(check(tmp_path, without_msbuild(runner, tmp_path), "", 0), runner)


@pytest.mark.soak
@RUNNERS
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_alone(runner, fault, tmp_path):
    assert found(check(tmp_path, without_msbuild(runner, tmp_path), fault, 1)) == expected(runner, [fault])


@pytest.mark.parametrize("version", [runtimes.NET8, runtimes.NET9])
def test_suites_on_older_runtimes_are_judged(version, tmp_path):
    command = [*runtimes.launcher(version), assembly_for_net8()]
    faults = check(tmp_path, command, "event,cache,timer", 1)
    assert found(faults) == sorted(("Shop.XunitV3", *fault, 50) for fault in FAULTS.values())
    assert all("/tests/frameworks/Shared/" in each["allocated_at"][0]["file"] for each in faults["findings"])
    clean = check(tmp_path, command, "", 0)
    assert (clean["findings"], clean["warnings"]) == ([], [])
