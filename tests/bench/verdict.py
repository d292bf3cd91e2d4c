"""Scores gcdump's findings on the programs of tests/verdict, whose answers are known."""

from __future__ import annotations

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import build
from measure import row, table
from verdict_cases import HEALTHY, STEPPED, Case, Plan, all_cases
from verdict_recording import record
from verdict_scoring import WINDOW_SIZES, Mark, Question, Score, score, with_severity

# A service's load is light, while stepped cases and gcdump itself keep a core busy.
SERVICES_AT_ONCE = 4
SCORED_AT_ONCE = 2

SOURCES = {
    Plan.WARM: "Recorder, warmed up",
    Plan.COLD: "Recorder, from the start",
    Plan.CORES: "Cores",
    Plan.GCDUMP: ".gcdump",
}


def verdict(only: str, dumps: Path | None, record_only: bool) -> None:
    """misses and false alarms on programs with known answers"""
    cases = [case for case in all_cases() if re.search(only, case.name)]
    if not cases:
        sys.exit(f"no case matches '{only}'")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (dumps or Path(scratch)).resolve()
        failures = record_missing(cases, folder)
        if record_only:
            print_faults(failures)
            return
        with ThreadPoolExecutor(SCORED_AT_ONCE) as pool:
            recorded = [case for case in cases if (folder / case.name).exists()]
            scores = [*pool.map(lambda case: score(case, folder / case.name), recorded), *failures]
    print_cases("Stepped cases", [each for each in scores if each.case.plan in STEPPED])
    print_cases("Bugs in services", [each for each in scores if each.case.plan is Plan.BUG])
    print_healthy([each for each in scores if each.case.plan in HEALTHY])
    print_misses(scores)
    print_faults(scores)


def record_missing(cases: list[Case], folder: Path) -> list[Score]:
    """Records the cases that the folder lacks. Each one that fails gets a score with that fault."""
    missing = [case for case in cases if not (folder / case.name).exists()]
    failures: list[Score] = []

    def attempt(case: Case) -> None:
        print(f"recording {case.name}", file=sys.stderr)
        try:
            record(case, folder / case.name)
        except Exception as failure:
            failures.append(Score(case, faults=[f"not recorded: {str(failure) or repr(failure)}"]))

    # A compiler that ran beside a service would disturb its load.
    for project in sorted({case.project for case in missing}):
        build(project)
    for case in missing:
        if case.plan in STEPPED:
            attempt(case)
    services = [case for case in missing if case.plan not in STEPPED]
    with ThreadPoolExecutor(SERVICES_AT_ONCE) as pool:
        # The healthy runs are the longest, so they start first.
        list(pool.map(attempt, sorted(services, key=lambda case: case.plan not in HEALTHY)))
    return failures


def share(outcomes: Iterable[bool]) -> str:
    counted = list(outcomes)
    return f"{sum(counted)} of {len(counted)} ({sum(counted) / len(counted):.0%})" if counted else ""


def print_cases(title: str, scores: list[Score]) -> None:
    """A row for each project, with the share of right answers to each question that was asked."""
    if not scores:
        return
    questions = [question for question in Question if any(each.marks_for(question) for each in scores)]
    table(title, "Program", "Right", *(question.value.capitalize() for question in questions))
    groups: dict[str, list[Score]] = {}
    for each in scores:
        groups.setdefault(each.case.project.name, []).append(each)
    for name, group in (groups | {"All": scores} if len(groups) > 1 else groups).items():
        cells = [share(mark.is_right for mark in tallied(group, question)) for question in questions]
        row(name, share(each.is_right for each in group), *cells)


def tallied(scores: list[Score], question: Question) -> list[Mark]:
    """The last dump's column is about naming culprits, so cases without one are left out of it."""
    if question is Question.ALONE:
        scores = [each for each in scores if each.case.answer.truth != "none"]
    return [mark for each in scores for mark in each.marks_for(question)]


def print_healthy(scores: list[Score]) -> None:
    if not scores:
        return
    sizes = [f"{size} dump{'s' if size > 1 else ''}" for size in WINDOW_SIZES]
    table("Healthy services: windows with a leak", "Program", "Source", *sizes, "All", "With a warning")
    warnings: Counter[str] = Counter()
    for each in scores:
        program = each.case.project.name
        by_size = [[mark for mark in each.marks if len(mark.dumps) == size] for size in WINDOW_SIZES]
        leaks = [share(not mark.is_right for mark in marks) for marks in [*by_size, each.marks]]
        warned = [with_severity("warning", mark.findings) for mark in each.marks]
        row(program, SOURCES[each.case.plan], *leaks, share(map(bool, warned)))
        for findings in warned:
            warnings.update(
                {f"{program}: {one['rule']} `{one['holder']}` of `{one['type']}`" for one in findings}
            )
    print_list(
        "Warnings about healthy services, and in how many windows",
        [f"{text}: {count}" for text, count in warnings.most_common()],
    )


def print_misses(scores: list[Score]) -> None:
    lines = [f"{each.case.name}, {mark}" for each in scores for mark in each.marks if not mark.is_right]
    print_list("Misses and false alarms", lines)


def print_faults(scores: list[Score]) -> None:
    print_list("Faults", [f"{each.case.name}: {fault}" for each in scores for fault in each.faults])


def print_list(title: str, items: list[str]) -> None:
    if items:
        print(f"\n## {title}\n")
    for item in items:
        print("-", " ".join(item.split()))
