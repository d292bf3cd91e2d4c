"""Namespaces, control groups and users of a test's own. Each skips the test where it lacks the privilege."""

import contextlib
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from harness import BUILD, TIMEOUT, run


def require(*probe):
    if not shutil.which(probe[0]) or run(*probe, status=None).returncode != 0:
        pytest.skip(f"not allowed here: {' '.join(map(str, probe))}")


def unshared(*kinds):
    """The prefix that runs a command in new namespaces."""
    prefix = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    require(*prefix, "true")
    return prefix


def on_tmpfs(folder, options):
    """The prefix that runs a command with a file system on `folder` that nothing else sees.

    Afterwards it prints the names of the files that are left there.
    """
    script = f'mount -t tmpfs -o {options} none "$0" || exit 99; "$@"; status=$?; ls -A "$0"; exit $status'
    prefix = [*unshared("--mount"), "sh", "-c", script, folder]
    require(*prefix, "true")
    return prefix


def as_user(uid):
    """The prefix that runs a command as a user without privileges."""
    prefix = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    require(*prefix, "dotnet", "--list-runtimes")
    return prefix


@contextlib.contextmanager
def public_copy(assembly):
    """A folder that anyone can write to, with gcdump in bin/ and the assembly's files in app/."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        for part in ("bin/gcdump", "lib/gcdump/libgcdump_gc.so"):
            (folder / part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, folder / part)
        shutil.copytree(assembly.parent, folder / "app")
        run("chmod", "-R", "a+rX", folder)
        folder.chmod(0o1777)
        yield folder


class MemoryGroup:
    """A new control group below the test's own, of version 1 or 2."""

    def __init__(self):
        paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
        self._is_old = "memory" in paths
        parent = f"memory{paths['memory']}" if self._is_old else f".{paths['']}"
        self.folder = Path("/sys/fs/cgroup", parent, f"gcdump-test-{os.getpid()}")
        self.prefix = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', self.folder]

    def __enter__(self):
        try:
            self.folder.mkdir()
        except OSError as error:
            pytest.skip(f"cannot create a control group: {error}")
        if not (self.folder / "memory.stat").exists():
            self.folder.rmdir()
            pytest.skip("the memory controller is not delegated to this test")
        return self

    def __exit__(self, *_):
        deadline = time.monotonic() + TIMEOUT
        while (self.folder / "cgroup.procs").read_text() and time.monotonic() < deadline:
            time.sleep(0.02)
        self.folder.rmdir()

    def _file(self, old, new):
        return self.folder / f"memory.{old if self._is_old else new}"

    def usage(self):
        return int(self._file("usage_in_bytes", "current").read_text())

    def limit_to(self, size):
        self._file("limit_in_bytes", "max").write_text(str(size))

    def leave_room(self, megabytes):
        """Sets the limit this far above what is in use."""
        self.limit_to(self.usage() + megabytes * 1_000_000)

    @contextlib.contextmanager
    def peak(self):
        """Gives a function that tells the most that has been in use since the block began."""
        path = self._file("max_usage_in_bytes", "peak")
        if not path.exists() or not path.stat().st_mode & 0o200:
            pytest.skip("this kernel cannot reset a group's peak")
        with open(path, "r+b", buffering=0) as file:
            file.write(b"0")
            yield lambda: int(os.pread(file.fileno(), 32, 0))

    @contextlib.contextmanager
    def without_killing_one(self):
        """Within the block, the kernel would not deal with a lack of memory by killing a single process."""
        self._file("oom_control", "oom.group").write_text("1")
        yield
        self._file("oom_control", "oom.group").write_text("0")

    def kills(self):
        """How many processes the kernel has killed for lack of memory."""
        lines = (self.folder / ("memory.oom_control" if self._is_old else "memory.events")).read_text()
        return int(dict(line.split() for line in lines.splitlines())["oom_kill"])
