"""Each way to install gives a gcdump that does the main job from outside the checkout."""

import json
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
    libraries = [line.split() for line in run("ldd", prefix / "bin/gcdump").stdout.splitlines()]
    from_system = {
        words[0].split(".")[0] for words in libraries if "=>" in words and str(prefix) not in words[2]
    }
    assert from_system <= {"libc", "libm", "libgcc_s", "libstdc++"}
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
