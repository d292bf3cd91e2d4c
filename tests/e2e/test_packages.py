"""What `./dev package` makes for all platforms. It takes minutes, and micromamba for the compilers."""

import json
import re
import shutil

import platforms
import pytest
from harness import ROOT, report, run
from runtimes import NET8, NET9, NET11

pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(
        not (platforms.is_debian() and shutil.which("micromamba")), reason="needs Debian and micromamba"
    ),
]

VERSIONS = [NET8, NET9, platforms.NET10, NET11]
LEAK = [("Holder.Program.Changed", 20_200, "Holder.Program.Leak")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked tarball of each processor."""
    run(ROOT / "dev", "package", timeout=None)
    prefixes = {cpu: tmp_path_factory.mktemp(cpu) for cpu in ("x64", "arm64")}
    for cpu, prefix in prefixes.items():
        (package,) = ROOT.glob(f"build/packages/gcdump-*-linux-{cpu}.tar.gz")
        run("tar", "-xf", package, "-C", prefix, "--strip-components=1")
    return prefixes


def leaks_in(diff):
    return [
        (each["holder"], each["count"], each["allocated_at"][0]["method"])
        for each in diff["findings"]
        if each["severity"] == "leak"
    ]


@pytest.mark.parametrize("cpu", ["x64", "arm64"])
def test_every_program_needs_only_an_old_c_library(installed, cpu):
    files = [installed[cpu] / "bin/gcdump", *installed[cpu].glob("lib/gcdump/**/*.so")]
    assert sum(file.name == "libgcdump_gc.so" for file in files) == 4
    for file in files:
        headers = run("readelf", "--wide", "--dynamic", "--version-info", file).stdout
        needed = set(re.findall(r"Shared library: \[(\w+)", headers))
        assert needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld"}, file
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", headers)), file
        assert "PATH)" not in headers, file


@pytest.mark.parametrize("is_attached", [False, True])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_leak_under_musl(installed, start, tmp_path, version, is_attached):
    gcdump = installed["x64"] / "bin/gcdump"
    executable, env = platforms.install_for_musl(tmp_path / "app", version)
    launcher = [] if is_attached else [gcdump, "run", "--"]
    program = start(executable, recorder=False, launcher=launcher, env=env)
    for name, step in (("a.dump", ""), ("b.dump", "leak")):
        program.step(step)
        run(gcdump, "collect", "-p", program.pid, *["--attach"] * is_attached, "-o", name, cwd=tmp_path)
    run(gcdump, "verify", tmp_path / "b.dump")
    assert leaks_in(report("diff", tmp_path / "a.dump", tmp_path / "b.dump")) == LEAK


@pytest.mark.parametrize("version", VERSIONS)
def test_a_leak_on_arm64(installed, tmp_path, version):
    script = """
        export PATH=/gcdump/bin:$PATH HOME=/tmp
        record() {
          gcdump collect -p $! -o $1-a.dump $2
          step leak
          gcdump collect -p $! -o $1-b.dump
          gcdump verify $1-b.dump && gcdump diff --format json $1-a.dump $1-b.dump >$1.json
          kill -9 $!
          wait
        }
        start gcdump run -- /app/Holder
        record run
        start /app/Holder
        record attached --attach
    """
    console = platforms.run_on_arm64(script, tmp_path, version, gcdump=installed["arm64"])
    for way in ("run", "attached"):
        assert (tmp_path / f"{way}.json").exists(), console
        assert leaks_in(json.loads((tmp_path / f"{way}.json").read_text())) == LEAK
        assert leaks_in(report("diff", tmp_path / f"{way}-a.dump", tmp_path / f"{way}-b.dump")) == LEAK
