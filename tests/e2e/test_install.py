"""Each way to install gives a gcdump that does the main job from outside the checkout."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, build, run


def pack(generator: str, folder: Path, pattern: str) -> Path:
    run("cpack", "-G", generator, "-B", folder, cwd=BUILD)
    (package,) = folder.glob(pattern)
    return package


def install_with_cmake(folder: Path) -> Path:
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    return folder / "prefix"


def install_deb(folder: Path) -> Path:
    package = pack("DEB", folder, "gcdump_*.deb")
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


def install_tarball(folder: Path) -> Path:
    package = pack("TGZ", folder, "gcdump-*.tar.gz")
    prefix = folder / "prefix"
    prefix.mkdir()
    run("tar", "-xf", package, "-C", prefix, "--strip-components=1")
    needed = re.findall(r"NEEDED +(\S+?)[.-](?:so|linux)", run("objdump", "-p", prefix / "bin/gcdump").stdout)
    assert set(needed) <= {"libc", "libm", "ld"}
    assert (prefix / "share/doc/gcdump/licenses/libsqlite3-dev/copyright").stat().st_size > 0
    return prefix


@pytest.mark.parametrize("install", [install_with_cmake, install_deb, install_tarball])
def test_installed_and_moved_gcdump_finds_a_leak(install, start, tmp_path):
    prefix = Path(shutil.move(install(tmp_path), tmp_path / "moved here"))
    gcdump = prefix / "bin/gcdump"
    launcher = [gcdump, "run", "--", "dotnet"]
    program = start(build("samples/Leaks"), "static-event", recorder=False, launcher=launcher)
    assert str(prefix / "lib/gcdump/libgcdump_gc.so") in Path(f"/proc/{program.pid}/maps").read_text()
    for name in ("a.dump", "b.dump"):
        program.step()
        run(gcdump, "collect", "-p", program.pid, "-o", name, cwd=tmp_path)

    diff = json.loads(run(gcdump, "diff", "--format", "json", "a.dump", "b.dump", cwd=tmp_path).stdout)
    finding = diff["findings"][0]
    assert finding["rule"] == "static-event"
    assert "static" in run(prefix / "bin/gcroot", finding["example"], "b.dump", cwd=tmp_path).stdout
    assert ".TH" in (prefix / "share/man/man1/gcdump.1").read_text()
    assert "collect" in (prefix / "share/bash-completion/completions/gcdump").read_text()


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("feed")
    run("cpack", "-G", "External", "-B", folder, cwd=BUILD)
    return folder


def test_the_dotnet_tools_find_a_leak_and_leave_a_path_that_outlasts_them(feed, start, tmp_path):
    tools = tmp_path / "tools"
    env = {"XDG_DATA_HOME": str(tmp_path / "data"), "NUGET_PACKAGES": str(tmp_path / "packages")}
    for name in ("gcdump", "gcroot"):
        run("dotnet", "tool", "install", name, "--tool-path", tools, "--source", feed, env=env)
    program = start(build("samples/Leaks"), "static-event", recorder=False)
    for name in ("a.dump", "b.dump"):
        program.step()
        run(tools / "gcdump", "collect", "-p", program.pid, "--attach", "-o", name, cwd=tmp_path)
    diff = json.loads(
        run(tools / "gcdump", "diff", "--format", "json", "a.dump", "b.dump", cwd=tmp_path).stdout
    )
    assert diff["findings"][0]["rule"] == "static-event"
    assert "static" in run(tools / "gcroot", diff["findings"][0]["example"], "b.dump", cwd=tmp_path).stdout

    printed = run(tools / "gcdump", "env", env=env).stdout
    assert run("dotnet", "dnx", "gcdump", "--yes", "--source", feed, "--", "env", env=env).stdout.endswith(
        printed
    )
    shutil.rmtree(tools)
    shutil.rmtree(tmp_path / "packages")
    variables = dict(line.split("=", 1) for line in printed.splitlines())
    later = start(build("samples/Leaks"), "static-event", recorder=False, env=variables)
    later.collect(tmp_path / "c.dump")
