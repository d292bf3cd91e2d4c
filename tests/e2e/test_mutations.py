"""Real files of every kind, damaged by a seeded pass, are read or refused: no crash, hang or runaway memory."""

import holder
import pytest
import runtimes
from harness import ROOT, gcdump, run
from mutations import check_mutations


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a core, and the .dump and .gcdump made of it."""
    folder = tmp_path_factory.mktemp("real")
    holder.take_core(folder / "core")
    for name in ("a.dump", "a.gcdump"):
        gcdump("convert", folder / "core", "-o", folder / name)
    return folder


@pytest.mark.parametrize("version", [runtimes.NET8, runtimes.NET9, runtimes.NET10, runtimes.NET11])
def test_the_runtimes_structures(version, tmp_path):
    check_mutations("runtime", 100, dumps=[holder.take_core(tmp_path / "core", version=version)])


def test_dumps(folder):
    check_mutations("dump-sections", 200, folder / "a.dump", *sorted(ROOT.glob("tests/fixtures/*.dump")))


def test_gcdump_files(folder):
    check_mutations("gcdump", 100, folder / "a.gcdump")


def test_assemblies():
    check_mutations(
        "assembly", 2000, holder.assembly(), runtimes.folder(runtimes.NET10) / "System.Console.dll"
    )
    check_mutations("module", 2000, holder.assembly())
    check_mutations("pdb", 2000, holder.assembly().with_suffix(".pdb"))


def test_packed_files(folder, tmp_path):
    script = 'for tool in gzip zstd xz lz4; do $tool <a.dump >"$0/$tool"; done; tar -cf "$0/tar" a.dump'
    run("sh", "-c", script, tmp_path, cwd=folder)
    run("/usr/bin/python3", "-m", "zipfile", "-c", tmp_path / "zip", folder / "a.dump")
    check_mutations("packed", 600, *sorted(tmp_path.iterdir()))
