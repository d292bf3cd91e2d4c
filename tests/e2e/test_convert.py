"""One idle process reads the same from every kind of file, and `convert` moves between them."""

import sqlite3

import holder
import peers
import pytest
from harness import gcdump, report, run


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    with holder.start(recorder=True) as program:
        return {
            "core": program.core(folder / "core"),
            "dump": program.collect(folder / "a.dump"),
            "gcdump": peers.collect_gcdump(program.pid, folder / "a.gcdump"),
        }


@pytest.mark.parametrize("kind", ["core", "dump", "gcdump"])
def test_all_kinds_agree_before_and_after_conversion(kind, files, tmp_path):
    assert holder.own_counts(files[kind]) == holder.LIVE
    gcdump("convert", files[kind], "-o", tmp_path / "b.dump")
    assert report("stat", tmp_path / "b.dump")["types"] == report("stat", files[kind])["types"]
    gcdump("convert", files[kind], "-o", tmp_path / "b.gcdump")
    assert holder.own_counts(tmp_path / "b.gcdump") == holder.LIVE


def test_a_diff_across_kinds_matches_the_types_up(files):
    for row in report("diff", files["gcdump"], files["core"])["types"]:
        if row["name"] in holder.LIVE:
            assert row["count_before"] == row["count_after"] == holder.LIVE[row["name"]]


def test_values_are_in_the_core_and_in_nothing_made_from_it(files, tmp_path):
    strings = ["-c", "dumpheap -strings -min 40 -max 56"]
    assert holder.SECRET in gcdump("shell", files["core"], *strings).stdout
    for name in ("b.dump", "b.gcdump", "b.sqlite"):
        gcdump("convert", files["core"], "-o", tmp_path / name)
        content = (tmp_path / name).read_bytes()
        assert holder.SECRET.encode() not in content and holder.SECRET.encode("utf-16-le") not in content
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
    assert holder.SECRET not in gcdump("shell", tmp_path / "b.dump", *strings, status=None).stdout
    assert (tmp_path / "b.dump").stat().st_size < files["core"].stat().st_size / 100
    assert sqlite3.connect(tmp_path / "b.sqlite").execute("SELECT count(*) FROM objects").fetchone()[0] > 1000


def test_dotnet_gcdump_opens_a_converted_core(files, tmp_path):
    gcdump("convert", files["core"], "--format", "gcdump", "-o", tmp_path / "b.gcdump")
    lines = run(*peers.tool("dotnet-gcdump"), "report", tmp_path / "b.gcdump").stdout.splitlines()
    assert [line.split()[1] for line in lines if "Holder.ByStatic " in line] == ["1,000"]


def test_no_input_or_core_is_overwritten(files, tmp_path):
    assert "is the input" in gcdump("convert", files["dump"], "-o", files["dump"], status=2).stderr
    assert (
        "is a core"
        in gcdump("convert", files["dump"], "--format", "dump", "-o", files["core"], status=2).stderr
    )
    assert "--format" in gcdump("convert", files["dump"], "-o", tmp_path / "b.txt", status=2).stderr
    assert list(tmp_path.iterdir()) == []
