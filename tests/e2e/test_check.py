"""`gcdump check` on dumps and on programs: verdicts, policy, baselines and formats."""

import json
import os
import shutil
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BUILD, GCDUMP, Program, build, gcdump, report, run


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """Three dumps each of a leaking sample and of its fixed twin."""
    folder = tmp_path_factory.mktemp("dumps")
    series = {}
    for name, options in {"leaking": [], "fixed": ["--fixed"]}.items():
        with Program(build("samples/Leaks"), "static-event", *options) as program:
            series[name] = []
            for index in range(3):
                program.step()
                series[name].append(program.collect(folder / f"{name}-{index}.dump"))
    return series


@pytest.fixture(autouse=True)
def empty_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def test_dumps_of_a_leak_fail_and_those_of_its_twin_pass(dumps):
    (finding,) = report("check", *dumps["leaking"], status=1)["findings"]
    assert (finding["rule"], finding["fails"], finding["dump"]) == (
        "static-event",
        True,
        str(dumps["leaking"][2]),
    )
    assert report("check", *dumps["fixed"])["findings"] == []


def test_kinds_of_dump_can_be_mixed(dumps):
    gcdump("convert", dumps["leaking"][0], "-o", "first.gcdump")
    assert (
        report("check", "first.gcdump", *dumps["leaking"][1:], status=1)["findings"][0]["rule"]
        == "static-event"
    )


def test_too_little_evidence_is_no_pass(dumps):
    one = dumps["fixed"][0]
    assert "at least two dumps" in gcdump("check", one, status=2).stderr
    assert "are the same snapshot" in gcdump("check", one, shutil.copy(one, "copy.dump"), status=2).stderr
    assert "no test host or other .NET program" in gcdump("check", "--", "true", status=2).stderr
    assert "exit code 1" in gcdump("check", "--", "false", status=3).stderr


def test_policy_is_found_and_applied(dumps):
    policy = Path("gcdump.toml")
    policy.write_text('[[ignore]]\nrule = "static-event"\nreason = "Known."\n')
    assert report("check", *dumps["leaking"])["suppressed"][0]["reason"] == "Known."
    gcdump("check", "--no-policy", *dumps["leaking"], status=1)

    policy.write_text('[[budget]]\nbytes = "1 kB"\n')
    assert [finding["rule"] for finding in report("check", *dumps["fixed"], status=1)["findings"]] == [
        "budget"
    ]

    policy.write_text("[[budgets]]\ncount = 1\n")
    assert "gcdump.toml:1: unknown key 'budgets'" in gcdump("check", "--", "touch", "ran", status=2).stderr
    assert not Path("ran").exists()


def test_baseline_accepts_known_leaks_only(dumps):
    baseline = ["--baseline", "known.json"]
    assert "--update-baseline" in gcdump("check", *baseline, *dumps["leaking"], status=2).stderr
    gcdump("check", *baseline, "--update-baseline", *dumps["leaking"])
    assert "1 in the baseline" in gcdump("check", *baseline, *dumps["leaking"]).stdout

    written = Path("known.json").read_text()
    gcdump("check", *baseline, "--update-baseline", "--", "false", status=3)
    assert Path("known.json").read_text() == written

    gcdump("check", *baseline, "--add-to-baseline", *dumps["fixed"])
    assert Path("known.json").read_text() == written

    gcdump("check", *baseline, "--update-baseline", *dumps["fixed"])
    gcdump("check", *baseline, *dumps["leaking"], status=1)


def test_baseline_covers_warnings(dumps):
    Path("gcdump.toml").write_text('[rules]\nstatic-event = "warn"\n')
    result = report("check", "--baseline", "known.json", "--add-to-baseline", *dumps["leaking"])
    assert (result["findings"], [each["rule"] for each in result["suppressed"]]) == ([], ["static-event"])


def test_one_run_writes_every_format(dumps):
    formats = ["json", "junit", "sarif", "markdown", "html"]
    options = [f"--report={name}=reports/{name}" for name in formats]
    log = gcdump("check", "--format", "github", *options, *dumps["leaking"], status=1).stdout
    texts = {name: Path("reports", name).read_text() for name in formats}
    (finding,) = json.loads(texts["json"])["findings"]

    assert log.splitlines()[-1].startswith("::error ") and finding["gcroot"] in log
    suites = ElementTree.fromstring(texts["junit"])
    assert (suites.get("tests"), suites.get("failures")) == ("1", "1")
    assert finding["holder"] in suites.findtext(".//failure")
    (result,) = json.loads(texts["sarif"])["runs"][0]["results"]
    assert (result["level"], result["partialFingerprints"]) == (
        "error",
        {"primaryLocationLineHash": finding["fingerprint"] + ":1", "gcdump/v1": finding["fingerprint"]},
    )
    assert finding["gcroot"] in texts["markdown"] and finding["holder"] in texts["html"]


def soak(*arguments, options=()):
    """Keeps a sample at work under the check until it has been sampled often enough."""

    def samples():
        journals = Path(os.environ["TMPDIR"]).glob("gcdump-check-*/*/journal")
        return sum(journal.read_text().count("\nsample ") for journal in journals)

    launcher = [GCDUMP, "check", *options, "-o", "result.json", "--", "dotnet"]
    with Program(build("samples/Leaks"), *arguments, recorder=False, launcher=launcher) as program:
        deadline = time.monotonic() + 120
        while samples() < 6 and time.monotonic() < deadline:
            program.step()
            time.sleep(0.05)
        return program.stop(), json.loads(Path("result.json").read_text())


def test_a_program_that_leaks_fails():
    status, result = soak("static-event")
    assert (status, result["findings"][0]["rule"]) == (1, "static-event")
    assert Path(result["findings"][0]["dump"]).exists()


def test_a_healthy_program_passes():
    status, result = soak("static-event", "--fixed")
    assert (status, result["findings"], result["warnings"]) == (0, [], [])


def test_a_build_without_the_hook_says_so(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(GCDUMP, tmp_path / "bin")
    shutil.copytree(BUILD / "lib/gcdump", tmp_path / "lib/gcdump", ignore=shutil.ignore_patterns("*.dll"))
    assert "without the .NET 10 SDK" in run("bin/gcdump", "check", "--", "true", status=2).stderr
