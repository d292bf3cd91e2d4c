"""Real .gcdump files: from dotnet-gcdump, from other people, and our own in Microsoft's tool."""

import os
import re
from pathlib import Path

import peers
import pytest
from harness import Program, build, gcdump, report, run


def live_counts(dump, prefix=""):
    return {
        row["name"]: row["count"] for row in report("stat", dump)["types"] if row["name"].startswith(prefix)
    }


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Dumps of one idle process, in `a` before a leak and in `b` after it."""
    folder = tmp_path_factory.mktemp("gcdump")
    with Program(build("tests/programs/Heap"), "shop", 20_000) as program:
        peers.collect_gcdump(program.pid, folder / "a.gcdump")
        program.collect(folder / "a.dump")
        program.core(folder / "a.core")
        program.step("leak")
        peers.collect_gcdump(program.pid, folder / "b.gcdump")
        program.collect(folder / "b.dump")
    return folder


def test_all_three_kinds_agree_on_the_programs_own_types(files):
    counts = live_counts(files / "a.gcdump", "Heap.")
    assert counts["Heap.Customer"] == 20_000 // 12
    assert counts["Heap.Session"] == 2000
    assert counts == live_counts(files / "a.dump", "Heap.") == live_counts(files / "a.core", "Heap.")


@pytest.mark.parametrize(
    "names", ["a.gcdump b.gcdump", "a.gcdump b.dump", "a.dump b.gcdump", "a.core b.gcdump"]
)
def test_diff_finds_the_one_leak_and_lines_the_types_up(files, names):
    diff = report("diff", *names.split(), cwd=files)
    (leak,) = [finding for finding in diff["findings"] if finding["severity"] == "leak"]
    assert "Updated" in leak["holder"]

    counts = {row["name"]: (row["count_before"], row["count_after"]) for row in diff["types"]}
    assert counts["Heap.Session"] == (2000, 4000)
    # dotnet-gcdump drops the outer class of a dictionary's entries, so unmatched they would come and go.
    assert {
        name: pair for name, pair in counts.items() if "Heap.Customer" in name and pair[0] != pair[1]
    } == {}


def test_leaks_says_what_a_gcdump_lacks(files):
    assert "empty-finalizer" in " ".join(report("leaks", files / "b.gcdump")["warnings"])


def test_dotnet_gcdump_reports_on_a_converted_dump(files, tmp_path):
    converted = tmp_path / "converted.gcdump"
    gcdump("convert", files / "b.dump", "-o", converted)
    text = run(*peers.tool("dotnet-gcdump"), "report", converted, env={"LC_ALL": "C"}).stdout.replace(",", "")
    assert re.search(r"^ +24 +4000 +Heap\.Session +\[Heap\.dll\]", text, re.MULTILINE)
    assert f" {report('stat', files / 'b.dump')['bytes']}  GC Heap bytes" in text
    assert live_counts(converted) == live_counts(files / "b.dump")


@pytest.mark.soak
def test_a_file_cut_at_ten_million_objects_gives_no_verdict(start, tmp_path):
    program = start(build("tests/programs/Heap"), "shop", 10_500_000, recorder=False)
    for name in ("a.gcdump", "b.gcdump"):
        program.step("leak")
        peers.collect_gcdump(program.pid, tmp_path / name)
    diff = report("diff", "a.gcdump", "b.gcdump", cwd=tmp_path)
    assert "10 million" in " ".join(diff["warnings"])
    assert all(finding["severity"] == "warning" for finding in diff["findings"])
    gcdump("check", "a.gcdump", "b.gcdump", cwd=tmp_path, status=2)


@pytest.fixture
def public():
    folder = os.environ.get("GCDUMP_PUBLIC_FILES")
    if not folder:
        pytest.skip("GCDUMP_PUBLIC_FILES does not name a folder of other people's .gcdump files")
    return Path(folder)


def test_every_command_reads_the_public_files(public):
    files = sorted(public.glob("*/*.gcdump"))
    assert files
    for file in files:
        assert report("stat", file)["objects"] > 0
        for command in ("leaks", "heap", "verify"):
            gcdump(command, file)
    assert report("diff", *sorted(public.glob("android/*.gcdump")))["types"]


def test_maui_pages_are_traced_to_their_event_handlers(public):
    file = public / "maui/test1.gcdump"
    assert live_counts(file, "MauiApp3.LeakyPage") == {"MauiApp3.LeakyPage": 4}
    assert "PropertyChangedEventHandler" in gcdump("gcroot", "--type", "MauiApp3.LeakyPage", file).stdout
