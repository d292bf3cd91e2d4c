"""Dumps are read as they arrive: compressed, in an archive, or through a pipe."""

import os
import random
import signal
import subprocess
import zipfile
from pathlib import Path

import holder
import pytest
from harness import GCDUMP, gcdump, report, run

# Each turns the file `a` into the file `packed`.
PACKERS = {
    "gzip": "gzip -1 <a >packed",
    # As systemd-coredump does it: from a stream, so that the frame has no size.
    "zstd": "cat a | zstd >packed",
    "xz": "xz -0 <a >packed",
    "lz4": "lz4 <a >packed",
    "zip": "echo text >notes && /usr/bin/python3 -m zipfile -c packed notes a",
    "tar": "echo text >notes && tar -cf packed notes a",
    "sparse tar.zst": "cp --sparse=always a holes && tar --zstd --sparse -cf packed holes",
}


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    """A core, and one after a leak."""
    folder = tmp_path_factory.mktemp("cores")
    with holder.start() as program:
        before = program.core(folder / "before")
        program.step("leak")
        return before, program.core(folder / "after")


@pytest.fixture(scope="module")
def dump(cores):
    path = cores[0].with_name("small.dump")
    gcdump("convert", cores[0], "-o", path)
    return path


@pytest.fixture
def scratch(tmp_path):
    """The folder for unpacking, which must be empty afterwards."""
    (tmp_path / "scratch").mkdir()
    yield {"TMPDIR": str(tmp_path / "scratch")}
    assert not list((tmp_path / "scratch").iterdir())


def pack(source, packer, folder):
    os.link(source, folder / "a")
    run("sh", "-c", PACKERS[packer], cwd=folder)
    return folder / "packed"


def piped(source, *arguments, **options):
    return run("sh", "-c", 'cat "$0" | "$@"', source, GCDUMP, *arguments, **options)


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_core_reads_as_the_plain_one(packer, cores, tmp_path, scratch):
    packed = pack(cores[0], packer, tmp_path)
    assert report("stat", packed, env=scratch)["types"] == report("stat", cores[0])["types"]


@pytest.mark.parametrize("extension", ["dump", "gcdump"])
def test_every_kind_of_dump_may_be_packed(extension, dump, tmp_path):
    plain = tmp_path / f"plain.{extension}"
    gcdump("convert", dump, "-o", plain)
    assert report("stat", pack(plain, "zip", tmp_path))["types"] == report("stat", plain)["types"]


@pytest.mark.parametrize(
    "command, expected",
    [
        (["stat", "-"], "Holder.ByStatic"),
        (["leaks", "-"], "Program.Changed"),
        (["heap", "-"], "gen"),
        (["verify", "-"], "objects"),
        (["gcroot", "--type", "Holder.ByStatic", "-"], "Program.Items"),
        (["sql", "-", "-e", "select name from types"], "Holder.ByStatic"),
        (["shell", "-", "-c", "dumpheap -strings"], holder.SECRET),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_commands_read_a_compressed_core_from_a_pipe(command, expected, cores, tmp_path, scratch):
    result = piped(pack(cores[0], "zstd", tmp_path), *command, env=scratch, status=None)
    assert expected in result.stdout, result.stderr


def test_standard_input_may_be_a_file_or_one_of_several_dumps(cores, tmp_path):
    with cores[0].open("rb") as file:
        gcdump("convert", "-", "-o", tmp_path / "a.dump", stdin=file)
    assert "Program.Changed" in piped(tmp_path / "a.dump", "diff", "-", cores[1]).stdout
    both = run("bash", "-c", '"$0" diff <(cat "$1") <(gzip -1 <"$2")', GCDUMP, *cores)
    assert "Program.Changed" in both.stdout


def test_a_folder_stands_for_the_packed_dumps_in_it_too(cores, tmp_path):
    for core in cores:
        run("zstd", core, "-o", tmp_path / f"{core.name}.zst")
    run("sh", "-c", "echo text | gzip >log.gz", cwd=tmp_path)
    result = gcdump("diff", tmp_path)
    assert "Program.Changed" in result.stdout
    assert "out of order" not in result.stderr


def test_a_cached_file_is_not_unpacked_again(cores, tmp_path):
    packed = pack(cores[0], "zstd", tmp_path)
    nowhere = {"TMPDIR": str(tmp_path / "nowhere")}
    assert "Set TMPDIR" in gcdump("stat", packed, env=nowhere, status=2).stderr
    assert gcdump("stat", packed).stdout == gcdump("stat", packed, env=nowhere).stdout


def test_nothing_is_left_or_has_a_name_when_gcdump_is_killed(scratch):
    command = [GCDUMP, "stat", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={**os.environ, **scratch}) as process:
        # More than a pipe holds, so gcdump has stored some of it.
        process.stdin.write(random.randbytes(4 << 20))
        process.stdin.flush()
        files = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        process.send_signal(signal.SIGKILL)
    (stored,) = [file for file in files if file.startswith(scratch["TMPDIR"])]
    assert stored.endswith("(deleted)")


def test_refusals_name_the_cause(cores, dump, tmp_path):
    def refusal(*arguments):
        return gcdump(*arguments, status=2).stderr

    packed = pack(cores[0], "zstd", tmp_path)
    assert "which would be lost" in refusal("convert", dump, "--format", "dump", "-o", packed)
    assert "is a dump" in refusal("stat", dump, "-o", packed)
    os.truncate(packed, packed.stat().st_size // 2)
    assert f"cannot read {packed}: it does not unpack" in refusal("stat", packed)
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.write(dump, "monday.dump")
        archive.write(dump, "tuesday.dump")
    assert "several dumps, such as monday.dump and tuesday.dump" in refusal("stat", tmp_path / "two.zip")
    assert "cannot read standard input: it is empty" in refusal("stat", "-")
    assert "give the commands with -c" in refusal("shell", "-")
