"""Real programs under the zero and generational engines."""

import json
import re

import pytest
import runtimes
from engine_modes import EAGER, MODES, VERIFIED, run_under
from harness import BUILD, build, gcdump, report, run
from test_check import soak

ENGINES = pytest.mark.parametrize("engine", ["generational", "zero"])
LIMITED = {"DOTNET_GCHeapHardLimit": "4000000"}
COMMON_GROUPS = ["Generations", "Lifetimes", "Api"]


def assert_groups_pass(options, groups, env=None):
    result = run_under(options, build("tests/programs/Collector"), *groups, env=env)
    assert result.stderr == ""
    assert {line.split(".")[0] for line in result.stdout.splitlines()} == {
        f"pass {group}" for group in groups
    }


def test_the_checks_describe_the_stock_collector_too():
    assert_groups_pass([], COMMON_GROUPS)


@pytest.mark.parametrize("mode", MODES)
def test_generational_keeps_its_promises(mode):
    assert_groups_pass(VERIFIED, [*COMMON_GROUPS, "Ours"], MODES[mode])


@pytest.mark.parametrize("mode", ["background", "server-background"])
def test_a_graph_survives_threads_that_rewire_it(mode):
    assert_groups_pass(VERIFIED, ["Torture"], {**MODES[mode], "TORTURE_STEPS": "150000"})


def test_a_graph_survives_stress():
    env = {"TORTURE_STEPS": "10000", "TORTURE_NODES": "1000"}
    assert_groups_pass([*VERIFIED, "--stress", "100kB"], ["Torture"], env)


@pytest.mark.parametrize("mode", ["background", "server"])
def test_generational_lives_within_a_hard_limit(mode):
    assert_groups_pass(
        ["--engine", "generational", "--no-oom-dump"], ["HardLimit"], {**MODES[mode], **LIMITED}
    )


def test_zero_never_collects_and_throws_at_its_limit():
    assert_groups_pass(["--engine", "zero", "--no-oom-dump"], ["Zero"], LIMITED)


@pytest.mark.parametrize("bug", ["missing-pin", "missing-keepalive"])
def test_stress_exposes_an_interop_bug_that_otherwise_hides(bug):
    sample, stress = build("samples/Interop"), ["--engine", "generational", "--stress", "10kB"]
    assert run("dotnet", sample, bug).stdout == "ok\n"
    assert run_under(stress, sample, bug, "--fixed").stdout == "ok\n"
    for _ in range(3):
        assert run_under(stress, sample, bug, status=1).stdout.startswith("FAILED")


def test_verify_heap_names_what_a_buffer_overrun_broke():
    result = run_under(VERIFIED, build("tests/programs/Collector"), "Overrun", status=None)
    assert result.returncode != 0
    assert re.search(r"heap is corrupt before collection \d+: .* past the end of object", result.stderr)


@ENGINES
def test_a_leak_is_found_in_dumps(engine, start, tmp_path):
    program = start(build("samples/Leaks"), "static-event", options=["--engine", engine], env=EAGER)
    before = program.collect(tmp_path / "a.dump", "--settle")
    for _ in range(4):
        program.step()
    after = program.collect(tmp_path / "b.dump")
    gcdump("verify", after)
    (finding,) = report("diff", before, after)["findings"]
    assert (finding["rule"], finding["holder"]) == ("static-event", "Chat.Room.MessagePosted")


@ENGINES
def test_check_tells_a_leak_from_its_fix(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--no-policy", "--engine", engine]
    status, result = soak("static-event", options=options)
    assert (status, result["findings"][0]["holder"]) == (1, "Chat.Room.MessagePosted")
    assert soak("static-event", "--fixed", options=options)[0] == 0


@pytest.mark.parametrize("mode", ["background", "server"])
def test_objects_are_followed_from_dump_to_dump(mode, start, tmp_path):
    program = start(build("tests/programs/Recorded"), options=VERIFIED, env={**MODES[mode], **EAGER})
    program.step("add 20000")
    before = program.collect(tmp_path / "a.dump")
    for step in ["halve", "background", "add 3000", "churn 100", "compact", "add 4000"]:
        program.step(step)
    types = report("diff", before, program.collect(tmp_path / "b.dump"))["types"]
    (row,) = [row for row in types if row["name"] == "Recorded.Member"]
    assert (row["new"], row["survived"], row["freed"]) == (7000, 10000, 10000)


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.soak)])
@pytest.mark.parametrize("mode", ["background", "server-background"])
def test_every_snapshot_of_a_busy_program_is_sound(mode, count, start, tmp_path):
    program = start(build("tests/programs/Recorded"), options=VERIFIED, env={**MODES[mode], **EAGER})
    program.step("busy")
    for _ in range(count):
        gcdump("verify", "--no-cache", program.collect(tmp_path / "a.dump"))
    program.step("progress")
    assert (program.stop(), program.stderr) == (0, "")


def test_a_dump_under_zero_holds_every_object_ever_allocated(start, tmp_path):
    program = start(build("tests/programs/Recorded"), options=["--engine", "zero"])
    for step in ["add 20000", "halve", "compact"]:
        program.step(step)
    dump = program.collect(tmp_path / "a.dump")
    query = "SELECT count(*) AS all_ FROM objects WHERE type = 'Recorded.Member'"
    assert report("sql", "-e", query, dump) == [{"all_": 20000}]
    (live,) = [row for row in report("stat", dump)["types"] if row["name"] == "Recorded.Member"]
    assert live["count"] == 10000


@ENGINES
def test_a_core_is_refused_by_name(engine, start, tmp_path):
    program = start(build("samples/Leaks"), "static-event", options=["--engine", engine])
    assert "--engine zero or generational" in gcdump("stat", program.core(tmp_path / "core"), status=2).stderr


@ENGINES
def test_an_unknown_runtime_is_refused_with_a_message(engine):
    command = [*runtimes.launcher(runtimes.NET11), build("tests/programs/Workloads"), "garbage", 0.001]
    alone = {"DOTNET_GCPath": str(BUILD / "lib/gcdump/libgcdump_engines.so"), "GCDUMP_ENGINE": engine}
    for result in (
        run(*command, env=alone, status=None),
        gcdump("run", "--engine", engine, "--", *command, status=None),
    ):
        assert "need .NET 10" in result.stderr


@pytest.mark.parametrize("engine", ["stock", "generational", "zero"])
def test_stats_agree_with_what_the_program_sees(engine):
    result = run_under(["--engine", engine, "--stats"], build("tests/programs/Collector"), "Figures")
    *counts, allocated, paused = json.loads(result.stdout.splitlines()[0])
    figures = dict(line.split(maxsplit=1) for line in result.stderr.splitlines()[1:])
    numbers = {name: [float(n) for n in re.findall(r"\b\d[\d.]*", text)] for name, text in figures.items()}
    assert f"Collector on the {engine} engine" in result.stderr
    assert numbers["collections"] == counts
    assert numbers["allocated"] == [pytest.approx(allocated / 1e6, abs=0.5)]
    total, p99, longest = numbers["pauses"]
    assert total >= longest >= p99 and (total > 0) == (paused > 0) == (engine != "zero")
    assert (numbers["promoted"][0] >= 10) == (engine != "zero")
    assert min(numbers[name][0] for name in ("heap", "committed", "resident")) >= 10


def test_compare_runs_each_engine_in_each_flavour():
    result = gcdump(
        "compare", "--format", "json", "--", "dotnet", build("tests/programs/Workloads"), "garbage", 0.02
    )
    runs = json.loads(result.stdout)["runs"]
    assert [f"{run['engine']} {run['flavour']}" for run in runs] == [
        *(f"stock {flavour}" for flavour in ("workstation", "background", "server", "datas")),
        *(f"generational {flavour}" for flavour in ("workstation", "background", "server")),
        "zero workstation",
    ]
    assert [run["allocated_bytes"] for run in runs] == [pytest.approx(88e6, rel=0.05)] * len(runs)
    assert runs[-1]["pause_total_ms"] == 0 < runs[-2]["pause_total_ms"]
    checksums = [line for line in result.stderr.splitlines() if line.isdigit()]
    assert checksums == [checksums[0]] * len(runs)


def test_compare_draws_a_chart_and_warns_of_a_failure(tmp_path):
    command = ["dotnet", build("samples/Interop"), "</script>"]
    result = gcdump("compare", "--flavour", "workstation", "-o", tmp_path / "a.html", "--", *command)
    assert "zero workstation: the command failed with exit code 2" in result.stderr
    page = (tmp_path / "a.html").read_text()
    assert "Total pause" in page and "generational workstation" in page and ".dll </script>" not in page


def test_compare_needs_a_dotnet_program():
    assert "nothing to compare" in gcdump("compare", "--", "true", status=2).stderr
