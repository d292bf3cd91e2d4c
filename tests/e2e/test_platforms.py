"""The same leak is found, with the same holder, in real dumps of every platform and kind of application."""

import shutil

import holder
import minidumps
import platforms
import pytest
import runtimes
from harness import gcdump, report
from mutations import check_mutations
from platforms import NET10
from runtimes import NET8, NET9, NET11

SERVER = {"env": {"DOTNET_gcServer": "1"}}

# Its kernel and libraries come from the machine's own package sources, which have arm64 on Debian alone.
ON_DEBIAN = pytest.mark.skipif(not platforms.is_debian(), reason="needs Debian's arm64 packages")


def case(maker, version=None, *marks, **options):
    name = "-".join(
        filter(None, [maker, version, options.get("kind"), "server" if "env" in options else None])
    )
    return pytest.param(maker, {**options, "version": version} if version else options, id=name, marks=marks)


SOAK = pytest.mark.soak
CASES = [
    case("self_contained"),
    case("single_file"),
    *(case("musl", version, kind="full") for version in (NET8, NET9, NET10, NET11)),
    # Which of the runtime's structures such a core leaves out depends even on the lengths of paths.
    *(case("musl", version, SOAK, kind="heap") for version in (NET8, NET9, NET10, NET11)),
    case("arm64", NET10, ON_DEBIAN),
    case("windows", NET10),
    *(case("arm64", version, ON_DEBIAN, SOAK) for version in (NET8, NET9, NET11)),
    *(case("windows", version, SOAK) for version in (NET8, NET9, NET11)),
    *(case(maker, version, SOAK, **SERVER) for maker in ("musl", "windows") for version in (NET8, NET10)),
    case("windows_single_file", None, SOAK),
]

# No file of a runtime or of the program may help.
ALONE = ("--runtime", "none")


def check_leak(before, after, *options):
    (leak,) = [
        found for found in report("diff", before, after, *options)["findings"] if found["severity"] == "leak"
    ]
    assert (leak["rule"], leak["holder"]) == ("static-event", "Holder.Program.Changed")
    assert (leak["type"], leak["count"], leak["count_growth"]) == ("Holder.Subscriber", 20_200, 20_000)


def check_contents(maker, dump):
    counts = holder.own_counts(dump, *ALONE)
    heap = report("heap", dump, *ALONE)
    # A stale word on a stack may keep one of these.
    assert counts.pop("Holder.Garbage", 0) <= heap["conservative_roots"]
    # A single-file application has no file to load as a plugin.
    assert counts == {
        name: count
        for name, count in holder.LIVE.items()
        if "single_file" not in maker or "Collectible" not in name
    }
    assert "No problems" in gcdump("verify", dump, *ALONE).stdout

    is_windows = maker.startswith("windows")
    assert heap["warnings"] == []
    assert heap["process"]["os"] == ("windows" if is_windows else "linux")
    assert heap["process"]["cpu"] == ("arm64" if maker == "arm64" else "x64")
    rows = {row["name"]: row["bytes_after"] for row in heap["balance"]}
    assert rows["stacks"] > 0
    if is_windows or maker == "musl":
        assert rows["malloc in use"] == 0
        assert rows[f"malloc ({'Windows' if is_windows else 'musl'}), not split up"] > 0
    else:
        assert rows["malloc in use"] > 0


def check_heap_minidump(before, after, folders):
    """Without its modules it asks for their files, and with them it is as good as the full one."""
    partial = minidumps.without_module_images(after, after.with_name("partial"))
    assert "pass each with --runtime DIR" in gcdump("stat", partial, status=2).stderr
    assert "Holder.dll is not on disk" in gcdump("stat", partial, "--runtime", folders[0]).stderr
    check_leak(before, partial, *(word for folder in folders for word in ("--runtime", folder)))


@pytest.mark.parametrize("maker, options", CASES)
def test_the_same_leak(maker, options, tmp_path):
    before, after = getattr(platforms, maker)(tmp_path / "before", tmp_path / "after", **options)
    check_leak(before, after, *ALONE)
    check_contents(maker, before)
    if maker == "windows":
        check_heap_minidump(before, after, [runtimes.folder(options["version"], "win-x64"), tmp_path / "app"])
    check_mutations("runtime", 100, dumps=[before])
    shutil.rmtree(tmp_path)


def test_a_mini_core_from_musl_is_refused(tmp_path):
    (core,) = platforms.musl(tmp_path / "core", version=NET10, kind="mini")
    assert "holds no heap" in gcdump("stat", core, status=2).stderr
