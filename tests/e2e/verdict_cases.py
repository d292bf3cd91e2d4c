"""The programs of tests/verdict, with their known answers.

Each folder holds one project and an `answers.toml`, whose `kind` says how the program runs:

    steps     `X.dll CASE [fixed]` follows the protocol of harness.py, with its first step before `ready`.
    service   `X.dll serve PORT [BUG]` prints `ready`, and exits at the end of its input.
              `X.dll drive PORT SECONDS` makes the load that SEED picks, and hosts mocks on the next ports.

Each table is a case, or a bug of the service. The healthy service is `[none]`. The keys are:

    truth      `leak`: the culprit is the only leak. `warning`: there is no leak, and the culprit is the first
               finding. `first`: the culprit is the first of several leaks. `none`: there is no leak.
    culprit    A regular expression, searched in a finding's holder, type, other holders, evidence and
               allocating method, each on a line of its own.
    line       How the name of the allocating file ends, as a regular expression.
    advice     A regular expression, searched in the advice.
    conclusion A regular expression, searched in the conclusion of `diff` on all dumps.
    source     The public report that the case reproduces.
    twin       Whether `CASE fixed` exists. Its truth is `none`.
    restarted  Whether the case is also run twice into one folder.
    pair       Which two dumps of a stepped case are also judged by themselves, from 1. By default [2, 3].
    env        Variables for the program.
"""

from __future__ import annotations

import enum
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import ROOT, Environment

PROGRAMS = ROOT / "tests" / "verdict"


class Plan(enum.Enum):
    """How a case is run and dumped."""

    STEPS = "steps"
    FIXED = "fixed"
    RESTARTED = "restarted"
    BUG = "bug"
    WARM = "warm"
    COLD = "cold"
    CORES = "cores"
    GCDUMP = "gcdump"


STEPPED = (Plan.STEPS, Plan.FIXED, Plan.RESTARTED)
HEALTHY = (Plan.WARM, Plan.COLD, Plan.CORES, Plan.GCDUMP)


@dataclass(frozen=True)
class Answer:
    """A table of answers.toml."""

    truth: str
    culprit: str = ""
    line: str = ""
    advice: str = ""
    conclusion: str = ""
    source: str = ""
    twin: bool = False
    restarted: bool = False
    pair: tuple[int, int] = (2, 3)
    env: Environment = field(default_factory=dict)

    def __post_init__(self) -> None:
        assert self.truth in ("leak", "first", "warning", "none"), f"unknown truth '{self.truth}'"
        assert self.culprit or self.truth == "none", f"a {self.truth} needs a culprit"


@dataclass(frozen=True)
class Case:
    """One series of dumps to record and score. `argument` names the case or bug to the program."""

    project: Path
    argument: str
    plan: Plan
    answer: Answer

    @property
    def name(self) -> str:
        """Such as Plain/Janitor, Packages/EfTracker-fixed or Shop/none-cold."""
        ending = "" if self.plan in (Plan.STEPS, Plan.BUG) else f"-{self.plan.value}"
        return f"{self.project.name}/{self.argument}{ending}"


def cases_of(project: Path) -> Iterator[Case]:
    tables = tomllib.loads((project / "answers.toml").read_text())
    kind = tables.pop("kind")
    assert kind in ("steps", "service"), f"unknown kind '{kind}' in {project}"
    for argument, keys in tables.items():
        answer = Answer(**keys)
        if kind == "service":
            for plan in HEALTHY if argument == "none" else [Plan.BUG]:
                yield Case(project, argument, plan, answer)
            continue
        yield Case(project, argument, Plan.STEPS, answer)
        if answer.twin:
            yield Case(project, argument, Plan.FIXED, replace(answer, truth="none", line="", advice=""))
        if answer.restarted:
            yield Case(project, argument, Plan.RESTARTED, answer)


def all_cases() -> list[Case]:
    return [case for answers in sorted(PROGRAMS.glob("*/answers.toml")) for case in cases_of(answers.parent)]
