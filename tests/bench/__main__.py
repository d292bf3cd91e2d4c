"""Measures gcdump beside its peers, and prints Markdown tables. Run it as `./dev bench` on a quiet machine."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path

from attaching import attach
from collectors import engines
from exploring import explore
from harness import gcdump, private_folders, run
from headline import headline
from heaps import Heaps
from native import native
from overhead import overhead
from sweeps import huge, shapes, sizes, small
from verdict import verdict

SECTIONS = {
    section.__name__: section
    for section in (headline, attach, overhead, native, explore, small, sizes, shapes, huge, engines)
}
DESCRIPTIONS = {name: section.__doc__ for name, section in SECTIONS.items()} | {"verdict": verdict.__doc__}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10}{text}" for name, text in DESCRIPTIONS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measures gcdump beside its peers, and prints Markdown tables.",
        epilog=f"sections:\n{listing}\n  all       all of these",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", default=["headline"], help="default: headline")
    parser.add_argument(
        "--scale", type=float, default=1, help="shrink the work, as in 0.01, to try a change here"
    )
    options = parser.add_argument_group("options of verdict")
    options.add_argument("--only", default="", metavar="REGEX", help="the cases whose Folder/Case matches")
    options.add_argument("--dumps", type=Path, metavar="DIR", help="keep recordings here, and reuse them")
    options.add_argument("--record-only", action="store_true", help="record into --dumps, and score nothing")
    arguments = parser.parse_args()
    if arguments.record_only and not arguments.dumps:
        parser.error("--record-only needs --dumps")
    for name in set(arguments.sections) - {"all", *DESCRIPTIONS}:
        parser.error(f"unknown section '{name}': choose from {', '.join(DESCRIPTIONS)} or all")
    return arguments


def describe_machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{gcdump('--version').stdout.strip()}, .NET SDK {run('dotnet', '--version').stdout.strip()}, "
        f"{len(os.sched_getaffinity(0))} cores of {processor}, {memory:.0f} GiB. "
        "Figures are wall time and peak resident memory, with input files in the page cache."
    )


def main() -> None:
    arguments = parse_arguments()
    with private_folders():
        print(describe_machine())
        heaps = Heaps(arguments.scale)
        for name in DESCRIPTIONS if "all" in arguments.sections else arguments.sections:
            if name == "verdict":
                verdict(arguments.only, arguments.dumps, arguments.record_only)
            else:
                SECTIONS[name](heaps)


main()
