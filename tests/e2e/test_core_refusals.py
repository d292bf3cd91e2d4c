"""A file that cannot be read gets an error that names the cause and the way out."""

import gzip
import shutil
import subprocess

import holder
import pytest
import runtimes
from harness import gcdump, report, run


def refusal(path, *options, **settings):
    result = gcdump("stat", "--no-cache", path, *options, status=2, **settings)
    assert result.stdout == ""
    assert str(path) in result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return holder.take_core(tmp_path_factory.mktemp("core") / "core", version=runtimes.NET9)


@pytest.fixture
def bare_machine(tmp_path):
    """An environment in which no NuGet package is found."""
    return {"HOME": str(tmp_path), "NUGET_PACKAGES": str(tmp_path / "packages")}


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "it is empty"),
        (b"PAGEDU64" + bytes(100), "Windows kernel"),
        (b"\xcf\xfa\xed\xfe" + bytes(8) + b"\x04" + bytes(100), "macOS core"),
        (gzip.compress(b"core", mtime=0), "it unpacks, but to no"),
        (b"some notes\n", "not a .dump, a Linux core, a Windows minidump or a .gcdump"),
    ],
    ids=["empty", "windows", "macos", "gzip", "text"],
)
def test_other_kinds_of_file(content, cause, tmp_path):
    (tmp_path / "file").write_bytes(content)
    assert cause in refusal(tmp_path / "file")


@pytest.mark.parametrize("kind", ["mini", "triage"])
def test_a_core_without_a_heap(kind, tmp_path):
    assert "holds no heap" in refusal(holder.take_core(tmp_path / "core", kind=kind))


def test_a_core_without_dotnet(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
        run("gcore", "-o", tmp_path / "core", program.pid, env={"DEBUGINFOD_URLS": ""})
    assert "no .NET runtime in this core of `cat`" in refusal(tmp_path / f"core.{program.pid}")


def test_a_cut_core(core, tmp_path):
    with core.open("rb") as whole:
        (tmp_path / "cut").write_bytes(whole.read(10_000_000))
    assert "cut off after 10000000 bytes" in refusal(tmp_path / "cut")


def has_exact_stacks(core, *options, **settings):
    heap = report("heap", "--no-cache", core, *options, **settings)
    assert heap["warnings"] == []
    return heap["conservative_roots"] == 0


def test_a_missing_runtime_is_no_obstacle(core, bare_machine):
    # The path that the core names holds the right runtime, and must not be used.
    assert not has_exact_stacks(core, env=bare_machine)
    assert "Holder.ByStatic" in gcdump("stat", "--no-cache", core, env=bare_machine).stdout


def test_the_runtime_option_takes_a_runtime_or_an_installation_of_the_same_build(core, bare_machine):
    folder = runtimes.folder(runtimes.NET9)
    for given in (folder, folder.parent, folder.parents[2]):
        assert has_exact_stacks(core, "--runtime", given, env=bare_machine)
    assert not has_exact_stacks(core, "--runtime", runtimes.folder(runtimes.NET8), env=bare_machine)
    assert "is not a folder" in refusal(core, "--runtime", folder / "nowhere")


@pytest.mark.parametrize(
    "claimed, cause", [("8.0.23", "should be"), ("10.0.3", "should be"), ("12.0.3", "newer than this gcdump")]
)
def test_a_runtime_that_no_layout_fits(claimed, cause, core, tmp_path):
    """A core of .NET 9 that claims to be of another version stands in for a build with other offsets."""
    named = f"/Microsoft.NETCore.App/{runtimes.NET9}/".encode()
    renamed = named.replace(runtimes.NET9.encode(), claimed.encode())
    (tmp_path / "core").write_bytes(core.read_bytes().replace(named, renamed))
    message = refusal(tmp_path / "core")
    assert f"(.NET {claimed})" in message and cause in message and "dotnet-gcdump" in message


def plant_dac(folder, fault):
    shutil.copy(runtimes.folder(runtimes.NET9) / "libcoreclr.so", folder)
    source = f"void CLRDataCreateInstance(void) {{ {fault} }}"
    run("cc", "-shared", "-xc", "-", "-o", folder / "libmscordaccore.so", input=source)


def test_an_installed_runtime_is_preferred_to_the_code_in_a_given_folder(core, bare_machine, tmp_path):
    plant_dac(tmp_path, "*(volatile int*)0 = 0;")
    installed = {**bare_machine, "DOTNET_ROOT": str(runtimes.folder(runtimes.NET9).parents[2])}
    assert has_exact_stacks(core, "--runtime", tmp_path, env=installed)


@pytest.mark.parametrize(
    "fault, cause",
    [("*(volatile int*)0 = 0;", "crashed"), pytest.param("for (;;) {}", "hung", marks=pytest.mark.soak)],
)
def test_a_failing_dac_costs_only_the_exact_stacks(fault, cause, core, bare_machine, tmp_path):
    plant_dac(tmp_path, fault)
    heap = report("heap", "--no-cache", core, "--runtime", tmp_path, cwd=tmp_path, env=bare_machine)
    assert f"debugging library {cause}" in heap["warnings"][0]
    assert heap["conservative_roots"] > 0
