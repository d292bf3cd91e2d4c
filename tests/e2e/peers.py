"""Microsoft's tools, at the versions pinned in .config/dotnet-tools.json, and the ClrMD oracle.

None of them may use a symbol server.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import BUILD, ROOT, build, exclusively, run


def tool(name: str) -> list[object]:
    """The command that runs dotnet-dump or dotnet-gcdump, which is installed on first use."""
    version = json.loads((ROOT / ".config/dotnet-tools.json").read_text())["tools"][name]["version"]
    folder = BUILD / "peers" / version
    with exclusively("peers"):
        if not (folder / name).exists():
            run("dotnet", "tool", "install", name, "--version", version, "--tool-path", folder)
    # Not `dotnet tool run`, whose start-up would count against the tool in benchmarks.
    return ["dotnet", next(folder.glob(f".store/{name}/*/{name}/*/tools/*/any/{name}.dll"))]


def sos_command(core: Path, *commands: str) -> list[object]:
    """The command line that runs SOS commands on a core."""
    script = [word for command in ["setsymbolserver -disable", *commands, "exit"] for word in ("-c", command)]
    return [*tool("dotnet-dump"), "analyze", core, *script]


def sos(core: Path, *commands: str) -> str:
    """What SOS prints for the commands."""
    return run(*sos_command(core, *commands)).stdout


def collect_gcdump(pid: int, path: Path) -> Path:
    """Takes a .gcdump with dotnet-gcdump, which forces a full collection."""
    run(*tool("dotnet-gcdump"), "collect", "-p", pid, "-o", path, "--timeout", 300)
    return path


def clrmd_command(*arguments: object) -> list[object]:
    """The command line that has ClrMD build and search the graph of each core given."""
    return ["dotnet", build("tests/oracle"), *arguments]


def clrmd(core: Path, more_roots: Iterable[int] = (), holders: bool = False) -> Any:
    """What ClrMD finds in a core. Addresses are in hex. Objects in `more_roots` count as live.

    `types`: `method_table`, `name`, `count`, `bytes`, `live_count` and `live_bytes` of each type.
    `threads`: each thread's `os_id`, and the objects of its stack `roots`.
    `is_sound`: whether it could walk the whole heap.
    With `holders`, `statics` and `handles`: the `slot` and `address` of each as numbers, and its `name`.
    """
    options = [f"--root={address:x}" for address in more_roots] + ["--holders"] * holders
    return json.loads(run(*clrmd_command(core, *options)).stdout)
