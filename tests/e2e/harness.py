"""Drives gcdump and real .NET programs, for the end-to-end tests and the benchmarks.

A program under test prints `ready` when it is set up. Each line on its input is one step, which it answers
with `done`. It exits at the end of its input.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import queue
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GCDUMP_BUILD_DIR", ROOT / "build")).resolve()
GCDUMP = BUILD / "bin" / "gcdump"
GCROOT = BUILD / "bin" / "gcroot"

# Seconds. Only a hang should reach it, however busy the machine is.
TIMEOUT = 600

# Environments that select each mode of the stock collector.
GC_MODES = {
    "workstation": {"DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0"},
    "background": {"DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "1"},
    "server": {"DOTNET_gcServer": "1", "DOTNET_GCDynamicAdaptationMode": "0"},
    "datas": {"DOTNET_gcServer": "1", "DOTNET_GCDynamicAdaptationMode": "1"},
}

Environment = Mapping[str, str]

# Left to itself, the compiler's thread ends after four idle seconds, which may be in the middle of a core.
_LASTING_JIT_THREAD = {"DOTNET_TC_BackgroundWorkerTimeoutMs": "7FFFFFFF"}

# Builds run outside the private folders, where they can share one compiler server.
_BUILD_ENVIRONMENT = dict(os.environ)


@contextlib.contextmanager
def private_folders() -> Iterator[Path]:
    """Gives all processes started inside the block their own index cache, sockets and temporary files."""
    saved = dict(os.environ)
    # The name is short because a socket's path is limited to 108 bytes.
    with tempfile.TemporaryDirectory(prefix="gcd") as folder:
        os.environ.update(TMPDIR=folder, XDG_RUNTIME_DIR=folder, XDG_CACHE_HOME=f"{folder}/cache")
        for name in ("GCDUMP_DUMP", "GCDUMP_SOCKET_DIR"):
            os.environ.pop(name, None)
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(saved)


def run(
    *command: object, status: int | None = 0, env: Environment | None = None, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end and asserts its exit status, unless that is None.

    `env` adds to the environment. Other options, such as `cwd` and `input`, are those of `subprocess.run`.
    """
    words = [str(word) for word in command]
    defaults: dict[str, Any] = {"timeout": TIMEOUT, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(words, text=True, env={**os.environ, **(env or {})}, **{**defaults, **options})
    assert status in (
        None,
        result.returncode,
    ), f"`{' '.join(words)}` exited with {result.returncode}, not {status}\n{result.stdout}\n{result.stderr}"
    return result


def gcdump(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs the built gcdump. Options are those of `run`."""
    return run(GCDUMP, *arguments, **options)


def report(command: str, *arguments: object, **options: Any) -> Any:
    """The parsed JSON output of a gcdump command."""
    return json.loads(gcdump(command, "--format", "json", *arguments, **options).stdout)


@contextlib.contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Keeps parallel test workers from doing the named work at the same time."""
    BUILD.mkdir(parents=True, exist_ok=True)
    with open(BUILD / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _sources_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("bin", "obj")]
        yield from (Path(parent, name) for name in files)


def _project_inputs(project: Path) -> Iterator[Path]:
    """The files in a project's folder, and what it takes from other folders through `Include="../"`."""
    yield from _sources_under(project.parent)
    for rest in project.read_text().replace("\\", "/").split('Include="../')[1:]:
        for included in project.parent.parent.glob(rest.partition('"')[0]):
            yield from _project_inputs(included.resolve()) if included.suffix == ".csproj" else [included]


def build(folder: str | Path, configuration: str = "Release", **properties: str) -> Path:
    """Builds the C# project in a folder of the repository if it is stale, and returns its assembly.

    Each combination of configuration and MSBuild properties has its own output folder.
    """
    (project,) = (ROOT / folder).glob("*.csproj")
    output = project.parent / "bin" / "-".join([configuration, *properties.values()])
    stamp = output / "inputs.stamp"
    with exclusively("dotnet-build"):
        inputs = sorted({ROOT / "Directory.Build.props", *_project_inputs(project)})
        state = repr([properties, *(f"{path} {path.stat().st_mtime_ns}" for path in inputs)])
        if not stamp.exists() or stamp.read_text() != state:
            settings = [f"-p:{name}={value}" for name, value in properties.items()]
            command = ["dotnet", "build", project, "-c", configuration, "-o", output, "-nodeReuse:false"]
            run(*command, *settings, env={"TMPDIR": "/tmp", **_BUILD_ENVIRONMENT})
            stamp.write_text(state)
    return output / f"{project.stem}.dll"


class Program:
    """A running .NET program that has printed `ready`. Use it in a `with` block, or call `stop`.

    With `recorder` it runs under `gcdump run` and the given `options`. `launcher` is what runs the assembly.
    """

    def __init__(
        self,
        assembly: Path,
        *arguments: object,
        recorder: bool = True,
        options: Iterable[object] = (),
        env: Environment | None = None,
        cwd: Path | None = None,
        launcher: Iterable[object] = ("dotnet",),
    ) -> None:
        prefix = [GCDUMP, "run", *options, "--"] if recorder else []
        self._errors = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen(
            [str(word) for word in [*prefix, *launcher, assembly, *arguments]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            env={**os.environ, **_LASTING_JIT_THREAD, **(env or {})},
            cwd=cwd,
            start_new_session=True,
        )
        self._final_errors: str | None = None
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._read_output, daemon=True).start()
        try:
            self.greeting = self.read_until("ready")  # The lines printed before `ready`.
            self.pid = self._runtime_pid()  # The .NET process, which `process` may only have started.
        except BaseException:
            self.kill()
            raise

    def __enter__(self) -> Program:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.kill()
        else:
            self.stop()

    @property
    def stderr(self) -> str:
        """What the program has written to standard error so far."""
        if self._final_errors is not None:
            return self._final_errors
        return Path(self._errors.name).read_text(errors="replace")

    def read_until(self, marker: str) -> list[str]:
        """The lines of output before the next one that equals `marker`."""
        lines: list[str] = []
        while (line := self._lines.get(timeout=TIMEOUT)) != marker:
            assert line is not None, f"the program ended before printing `{marker}`\n{lines}\n{self.stderr}"
            lines.append(line)
        return lines

    def step(self, line: object = "") -> list[str]:
        """Has the program take one step, and returns what it printed before `done`."""
        print(line, file=self.process.stdin, flush=True)
        return self.read_until("done")

    def wait_for_input(self) -> None:
        """Waits until the program is blocked in reading its input, which it has yet to do at `ready`."""
        deadline = time.monotonic() + TIMEOUT
        while "pipe_read" not in Path(f"/proc/{self.pid}/wchan").read_text():
            assert time.monotonic() < deadline, "the program never read its input"
            time.sleep(0.01)

    def collect(self, path: Path, *options: object) -> Path:
        """Takes a .dump with `gcdump collect`."""
        gcdump("collect", "-p", self.pid, "-o", path, *options)
        return path

    def core(self, path: Path, kind: str = "heap") -> Path:
        """Has the runtime write a mini, heap, triage or full core, by the request that dotnet-dump sends.

        This fails if a thread ends at that moment. For a program whose threads do, use `collect --pause`.
        """
        name = f"{path.resolve()}\0".encode("utf-16-le")
        dump_type = {"mini": 1, "heap": 2, "triage": 3, "full": 4}[kind]
        payload = struct.pack(f"<I{len(name)}sII", len(name) // 2, name, dump_type, 0)
        header = struct.Struct("<14sHBBH")
        (address,) = Path(os.environ.get("TMPDIR", "/tmp")).glob(f"dotnet-diagnostic-{self.pid}-*-socket")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(TIMEOUT)
            connection.connect(str(address))
            connection.sendall(header.pack(b"DOTNET_IPC_V1", header.size + len(payload), 1, 1, 0) + payload)
            result = connection.makefile("rb").read(header.size + 4)[header.size :]
        assert result == bytes(4), f"the runtime wrote no core: {result!r}\n{self.stderr}"
        return path

    def stop(self) -> int:
        """Ends the program's input, waits for it to exit and returns its exit status."""
        try:
            assert self.process.stdin
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.close()
            return self.process.wait(TIMEOUT)
        finally:
            self.kill()

    def kill(self) -> None:
        """Kills the program and whatever it started."""
        if self._final_errors is not None:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._final_errors = self.stderr
        self._errors.close()

    def _read_output(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for line in output:
                self._lines.put(line.rstrip("\n"))
        self._lines.put(None)

    def _runtime_pid(self) -> int:
        pids = [self.process.pid]
        for pid in pids:
            with contextlib.suppress(OSError):
                if "libcoreclr.so" in Path(f"/proc/{pid}/maps").read_text():
                    return pid
            pids += map(int, run("pgrep", "-P", pid, status=None).stdout.split())
        return self.process.pid
