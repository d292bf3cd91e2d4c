"""Prints what the recorder costs between snapshots, in CPU time: `pytest -m soak -s test_recorder_cost.py`.

The variants run at the same moment, so that whatever else the machine does slows them all alike.
"""

import os
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import build, gcdump, run

ROUNDS = 9

pytestmark = pytest.mark.soak


def cpu_seconds(program):
    user, system = Path(f"/proc/{program.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def compare(title, start_program, work, dump):
    """`work` has a program do some, and returns how much it did."""
    variants = {
        "built-in collector": start_program(recorder=False),
        "built-in collector again": start_program(recorder=False),
        "recorder": start_program(),
        "recorder after a snapshot": start_program(),
    }

    def cost(program):
        before = cpu_seconds(program)
        amount = work(program)
        return (cpu_seconds(program) - before) / amount

    with ThreadPoolExecutor(len(variants)) as pool:
        list(pool.map(work, variants.values()))
        variants["recorder after a snapshot"].collect(dump)
        rounds = [list(pool.map(cost, variants.values())) for _ in range(ROUNDS)]
    print(f"\n{title}")
    for index, name in list(enumerate(variants))[1:]:
        changes = [costs[index] / costs[0] - 1 for costs in rounds]
        print(f"  {name:26} {statistics.median(changes):+6.1%}  ({min(changes):+.1%} to {max(changes):+.1%})")
    gcdump("verify", variants["recorder"].collect(dump))


def test_a_program_that_only_allocates(start, tmp_path):
    def churn(program):
        program.step("churn 40")
        return 1

    heap = build("tests/programs/Heap")
    compare("GC-bound", lambda **options: start(heap, "shop", 500_000, **options), churn, tmp_path / "a.dump")


def test_a_web_service_under_load(start, tmp_path):
    def load(program):
        address = re.search(r"listening on (\S+)", program.stderr)[1]
        return int(re.search(r"(\d+) requests in", run("wrk", "-t1", "-c16", "-d8s", address).stdout)[1])

    web = build("samples/Web")
    compare("ASP.NET Core", lambda **options: start(web, "--fixed", **options), load, tmp_path / "a.dump")
