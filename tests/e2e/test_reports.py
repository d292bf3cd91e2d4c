"""diff, gcroot, stat, heap and verify as a user calls them, on real processes."""

import csv
import io
import os
import re
import shutil

import pytest
from harness import GCDUMP, GCROOT, ROOT, Program, build, gcdump, report, run


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    with Program(build("samples/Leaks"), "static-event") as program:
        return [(program.step(), program.collect(folder / name))[1] for name in ("a.dump", "b.dump")]


@pytest.fixture(scope="module")
def example(dumps):
    return report("diff", *dumps)["findings"][0]["example"]


def test_diff_keeps_its_json_contract_and_its_totals_add_up(dumps):
    diff = report("diff", *dumps)
    keys = {
        "rule",
        "severity",
        "holder",
        "type",
        "count",
        "bytes",
        "example",
        "path",
        "advice",
        "fingerprint",
    }
    assert keys <= diff["findings"][0].keys()
    for dump, side in zip(dumps, ("before", "after")):
        stat = report("stat", dump)
        assert stat["objects"] == sum(row[f"count_{side}"] for row in diff["types"])
        assert stat["bytes"] == sum(row[f"bytes_{side}"] for row in diff["types"])
        assert stat["bytes"] == sum(row["bytes"] for row in stat["types"])
    rows = list(csv.DictReader(io.StringIO(gcdump("diff", *dumps, "--format", "csv").stdout)))
    assert [row["name"] for row in rows] == [row["name"] for row in diff["types"]]


def test_dumps_in_the_wrong_order_give_the_same_findings_and_a_warning(dumps):
    backwards = report("diff", *reversed(dumps))
    assert backwards["findings"] == report("diff", *dumps)["findings"]
    assert "out of order" in backwards["warnings"][0]


def test_generations_add_up(dumps):
    heap = report("heap", dumps[1])
    assert sum(row["live_bytes"] for row in heap["generations"]) == report("stat", dumps[1])["bytes"]
    for row in heap["generations"]:
        assert row["bytes"] == sum(row[f"{part}_bytes"] for part in ("live", "garbage", "padding", "free"))
    assert heap["memory"]["live_bytes"] < heap["memory"]["committed_bytes"] < heap["memory"]["resident_bytes"]


def test_gcroot_takes_the_dump_that_it_is_given_told_or_finds(dumps, example):
    named = run(GCROOT, example, dumps[1]).stdout
    assert "static Chat.Room.MessagePosted" in named
    assert run(GCROOT, f"0x0000{example.upper()}", env={"GCDUMP_DUMP": str(dumps[1])}).stdout == named
    found = run(GCROOT, example, cwd=dumps[1].parent)
    assert (found.stdout, "Using b.dump" in found.stderr) == (named, True)
    assert (
        report("gcroot", "--type", "Connection", dumps[1])["paths"][0]["holder"] == "Chat.Room.MessagePosted"
    )


def test_gcroot_asks_when_the_folders_dumps_disagree(dumps, example, tmp_path):
    os.utime(shutil.copy(dumps[1], tmp_path), (1, 1))
    shutil.copy(ROOT / "tests/fixtures/version-1.dump", tmp_path)
    assert "disagree" in run(GCROOT, example, cwd=tmp_path, status=2).stderr


def test_a_report_never_replaces_a_dump(dumps):
    assert "is a dump" in gcdump("diff", *dumps, "-o", dumps[0], status=2).stderr
    gcdump("verify", dumps[0])


def test_a_report_is_added_to_a_stream_that_is_already_open(dumps, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        gcdump("stat", dumps[0], "-o", "/dev/fd/2", stderr=stream)
    assert log.read_text().startswith("earlier\nLive heap")


def test_a_format_is_taken_in_any_case(dumps, tmp_path):
    gcdump("stat", dumps[0], "-o", tmp_path / "A.CSV")
    assert (tmp_path / "A.CSV").read_text().startswith("count,bytes,name")
    assert gcdump("stat", dumps[0], "--format", "CSV").stdout.startswith("count,bytes,name")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["dfif"], "Did you mean diff?"),
        (["stat", "a.dump", "--fromat", "json"], "Did you mean --format?"),
        (["stat", "a.dump", "--top", "-3"], "--top"),
        (["stat", "missing.dump"], "cannot open missing.dump: No such file"),
        (["stat", "a.dump", "-o", "types.html"], "writes no html"),
        (["gcroot", "a.dump"], "give an address"),
        (["stat", "."], "is a folder"),
        (["diff", "a.dump"], "at least two dumps"),
        (["gcroot", "order", "a.dump"], "not an address"),
        (["gcroot", "10", "a.dump"], "outside the managed heap"),
        (["gcroot", "--type", "Conection", "a.dump"], "Did you mean Chat.Connection?"),
    ],
)
def test_mistakes_are_named(dumps, arguments, message):
    result = gcdump(*arguments, cwd=dumps[0].parent, status=2)
    assert message in result.stderr and result.stdout == ""


def test_every_command_has_help_with_an_example_and_is_completed():
    commands = re.findall(r"^  (\w+)  +[A-Z]", gcdump("--help").stdout, re.MULTILINE)
    assert {"diff", "run", "check", "shell"} <= set(commands)
    for command in commands:
        assert "Example:" in gcdump(command, "--help").stdout
    assert "gcdump run [OPTIONS] -- COMMAND..." in gcdump("run", "--help").stdout

    def completions(*words):
        script = 'source <("$0" completions bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gcdump; '
        return run("bash", "-c", script + 'echo "${COMPREPLY[@]}"', GCDUMP, *words).stdout.split()

    assert completions("gcdump", "") == commands
    assert completions("gcdump", "diff", "--format", "j") == ["json"]
    assert completions("gcroot", "--ty") == ["--type"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_dump_of_each_format_version_opens_whole(version):
    dump = ROOT / f"tests/fixtures/version-{version}.dump"
    assert report("verify", dump)["ok"]
    finding = report("leaks", dump)["findings"][0]
    assert (finding["holder"], finding["count"]) == ("Chat.Room.MessagePosted", 1000)
    assert "Chat.Connection.OnMessage" in finding["evidence"][0]
    assert finding["allocated_at"][0]["file"].endswith("StaticEvent.cs")
    assert report("heap", dump)["process"]["program"] == "Leaks"


@pytest.mark.parametrize(
    "leak, holder, victim",
    [
        ("observer", "Unforeseen.Telemetry.Requests", "Unforeseen.Auditor"),
        ("activity", "System.Threading.ExecutionContext.m_localValues", "Unforeseen.Job"),
        ("closure-chain", "Unforeseen.Pricing.s_price", "Unforeseen.Pricing.{closure}"),
        ("interning", "interned strings", "System.String"),
        ("numbers", "Unforeseen.Metrics.Tenant.Latencies", "System.Collections.Generic.List<System.Int64>"),
    ],
)
def test_leaks_of_other_kinds_are_one_finding_each(start, tmp_path, leak, holder, victim):
    program = start(build("tests/programs/Unforeseen"), leak)
    series = [(program.step(), program.collect(tmp_path / f"{index}.dump"))[1] for index in range(2)]
    findings = report("diff", *series)["findings"]
    assert [(found["severity"], found["holder"], found["type"]) for found in findings] == [
        ("leak", holder, victim)
    ]
