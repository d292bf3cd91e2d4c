"""Runs tests/programs/Holder, and knows what its heap must hold."""

import runtimes
from harness import Program, build, report

# The live instances of the program's own types, outside its `queue` mode.
LIVE = {
    "Holder.ByStatic": 1000,
    "Holder.ByStructStatic": 1,
    "Holder.ByGenericStatic": 2,
    "Holder.ByThreadStatic": 1,
    "Holder.ByGenericThreadStatic": 1,
    "Holder.ByCollectibleStatic": 1,
    "Holder.ByStack": 1,
    "Holder.ByStrongHandle": 8,
    "Holder.ByDependentHandle": 1,
    "Holder.ByCard": 1,
    "Holder.Subscriber": 200,
    "Holder.EmptyFinalizer": 200,
    "Holder.Suppressed": 30,
}

SECRET = "hunter2-"


def assembly():
    return build("tests/programs/Holder")


def launcher(version):
    """`None` stands for the installed runtime."""
    return runtimes.launcher(version) if version else ["dotnet", "exec", "--roll-forward", "LatestMajor"]


def start(*arguments, version=None, recorder=False, program=None, **options):
    return Program(
        program or assembly(), *arguments, recorder=recorder, launcher=launcher(version), **options
    )


def take_core(path, *arguments, kind="heap", **options):
    # In its `queue` mode the program cannot exit, since that waits for the blocked finalizer thread.
    program = start(*arguments, **options)
    try:
        return program.core(path, kind)
    finally:
        program.kill()


def own_counts(dump, *options):
    """The live instances of each of the program's classes. A collectible copy adds to its original."""
    counts = {}
    for row in report("stat", dump, *options)["types"]:
        if row["name"] in LIVE or row["name"] in ("Holder.Garbage", "Holder.Queued"):
            counts[row["name"]] = counts.get(row["name"], 0) + row["count"]
    return counts
