"""Compares what gcdump finds in a case's dumps with the known answer."""

from __future__ import annotations

import enum
import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import gcdump, report
from verdict_cases import HEALTHY, Answer, Case, Plan

Finding = dict[str, Any]

# A healthy service is judged on every run of this many consecutive dumps.
WINDOW_SIZES = (1, 2, 3, 6)
# Of resident memory.
MOST_UNEXPLAINED = 0.02


class Question(enum.Enum):
    SERIES = "all dumps"
    PAIR = "two dumps"
    ADJACENT = "adjacent pair"
    ALONE = "last dump alone"
    LINE = "line"
    ADVICE = "advice"
    FOLDER = "diff of the folder"
    CHECK = "check of the folder"
    WINDOW = "healthy window"


@dataclass(frozen=True)
class Mark:
    """Whether the findings in some dumps answered one question right."""

    question: Question
    dumps: Sequence[Path]
    findings: list[Finding]
    is_right: bool

    def __str__(self) -> str:
        window = " to ".join(dict.fromkeys([self.dumps[0].name, self.dumps[-1].name]))
        return f"{self.question.value} ({window}): {self._found() or 'no findings'}"

    def _found(self) -> str:
        if self.findings and self.question is Question.LINE:
            site = site_of(self.findings[0])
            return f"{site.get('method')} at {site.get('file')}:{site.get('line')}" if site else "no site"
        if self.findings and self.question is Question.ADVICE:
            return " ".join(_lines(self.findings[0]["advice"])) or "no advice"
        shown = with_severity("leak", self.findings) or self.findings[:3]
        more = len(self.findings) - len(shown)
        return "; ".join([*map(describe, shown), *([f"{more} more warnings"] if more else [])])


@dataclass
class Score:
    """A case's marks. A fault is a command that failed, or a report that does not add up."""

    case: Case
    marks: list[Mark] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def marks_for(self, *questions: Question) -> list[Mark]:
        return [mark for mark in self.marks if mark.question in questions]

    @property
    def is_right(self) -> bool:
        """Whether every verdict was right. The culprit from one dump, its line and its fix are extras."""
        questions = [Question.SERIES, Question.PAIR, Question.FOLDER, Question.CHECK, Question.WINDOW]
        if self.case.answer.truth == "none":
            questions.append(Question.ALONE)
        marks = self.marks_for(*questions)
        return bool(marks) and all(mark.is_right for mark in marks)


def with_severity(severity: str, findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding["severity"] == severity]


def site_of(finding: Finding) -> dict[str, Any]:
    return dict(finding["allocated_at"][0]) if finding.get("allocated_at") else {}


def describe(finding: Finding) -> str:
    growth = f"{finding.get('count_growth') or 0:+,} objects, {finding.get('bytes_growth') or 0:+,} bytes"
    return f"{finding['severity']} {finding['rule']} `{finding['holder']}` of `{finding['type']}`, {growth}"


def _lines(value: object) -> list[str]:
    """The texts in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [line for item in value for line in _lines(item)]
    return [value] if isinstance(value, str) else []


def _is_culprit(answer: Answer, finding: Finding) -> bool:
    parts = [finding.get(key) for key in ("holder", "type", "shared_with", "evidence")]
    return bool(re.search(answer.culprit, "\n".join(_lines([*parts, site_of(finding).get("method")]))))


def _is_first(answer: Answer, findings: list[Finding]) -> bool:
    return bool(findings) and _is_culprit(answer, findings[0])


def _agrees(answer: Answer, findings: list[Finding]) -> bool:
    leaks = with_severity("leak", findings)
    if answer.truth == "leak":
        return len(leaks) == 1 and _is_culprit(answer, leaks[0])
    if answer.truth == "first":
        return _is_first(answer, leaks)
    return not leaks and (answer.truth == "none" or _is_first(answer, findings))


class _Examiner:
    """Runs gcdump on a case's dumps, and fills in its score."""

    def __init__(self, case: Case) -> None:
        self.score = Score(case)
        self._answer = case.answer

    def verdict(self, question: Question, dumps: Sequence[Path]) -> list[Finding]:
        findings = self._findings(dumps)
        self._mark(question, dumps, findings, _agrees(self._answer, findings))
        return findings

    def alone(self, dump: Path) -> None:
        findings = self._findings([dump])
        test = _agrees if self._answer.truth == "none" else _is_first
        self._mark(Question.ALONE, [dump], findings, test(self._answer, findings))

    def details(self, dumps: Sequence[Path], findings: list[Finding]) -> None:
        """Marks the line and the advice of the first finding that names the culprit."""
        culprits = [finding for finding in findings if _is_culprit(self._answer, finding)][:1]
        if self._answer.line:
            files = [site_of(culprit).get("file") or "" for culprit in culprits]
            self._mark(
                Question.LINE,
                dumps,
                culprits,
                any(re.search(f"({self._answer.line})$", file) for file in files),
            )
        if self._answer.advice:
            advice = "\n".join(_lines([culprit["advice"] for culprit in culprits]))
            self._mark(Question.ADVICE, dumps, culprits, bool(re.search(self._answer.advice, advice)))

    def conclusion(self, dumps: Sequence[Path]) -> None:
        is_right = bool(re.search(self._answer.conclusion, report("diff", *dumps)["conclusion"]))
        self._mark(Question.ADVICE, dumps, [], is_right)

    def check(self, folder: Path) -> None:
        result = gcdump("check", "--no-policy", "--format", "json", folder, status=None)
        assert result.returncode in (0, 1), f"`check` exited with {result.returncode}\n{result.stderr}"
        findings = json.loads(result.stdout)["findings"]
        is_right = _agrees(self._answer, findings) and result.returncode == (self._answer.truth == "leak")
        self._mark(Question.CHECK, [folder], findings, is_right)

    def _mark(
        self, question: Question, dumps: Sequence[Path], findings: list[Finding], is_right: bool
    ) -> None:
        self.score.marks.append(Mark(question, dumps, findings, is_right))

    def _findings(self, dumps: Sequence[Path]) -> list[Finding]:
        result = report("leaks" if len(dumps) == 1 and dumps[0].is_file() else "diff", *dumps)
        if "holders" in result:
            self._check_sums(dumps, result)
        self._check_balance(dumps, result)
        return list(result["findings"])

    def _check_balance(self, dumps: Sequence[Path], result: Any) -> None:
        rows = {row["name"]: row["bytes_after"] for row in result["balance"]}
        is_split_up = result["balance_of"] == "resident" and rows["stacks"] != 0
        if is_split_up and rows["unexplained"] > MOST_UNEXPLAINED * sum(rows.values()):
            self.score.faults.append(f"{rows['unexplained']:,} bytes are unexplained in {dumps[-1].name}")

    def _check_sums(self, dumps: Sequence[Path], result: Any) -> None:
        totals = result.get("dumps") or [report("stat", dumps[-1])]
        for key, live in (("bytes_before", totals[0]["bytes"]), ("bytes_after", totals[-1]["bytes"])):
            sizes = [holder[key] for holder in result["holders"] if holder.get(key) is not None]
            if (sizes or key == "bytes_after") and sum(sizes) != live:
                names = " ".join(dump.name for dump in dumps)
                self.score.faults.append(f"{key} of the holders is {sum(sizes):,}, not {live:,}, in {names}")


def _examine(examiner: _Examiner, case: Case, folder: Path) -> None:
    dumps = sorted([*folder.glob("*.dump"), *folder.glob("*.gcdump")])
    if case.plan is Plan.RESTARTED:
        examiner.verdict(Question.FOLDER, [folder])
        examiner.check(folder)
    elif case.plan in HEALTHY:
        for size in WINDOW_SIZES:
            for first in range(len(dumps) - size + 1):
                examiner.verdict(Question.WINDOW, dumps[first : first + size])
    else:
        examiner.details(dumps, examiner.verdict(Question.SERIES, dumps))
        if case.answer.conclusion:
            examiner.conclusion(dumps)
        if case.plan is Plan.BUG:
            examiner.verdict(Question.PAIR, [dumps[0], dumps[-1]])
            for pair in itertools.pairwise(dumps):
                examiner.verdict(Question.ADJACENT, pair)
        else:
            examiner.verdict(Question.PAIR, [dumps[number - 1] for number in case.answer.pair])
        examiner.alone(dumps[-1])


def score(case: Case, folder: Path) -> Score:
    """Scores a recording. If gcdump fails on it, the score has that fault and no marks."""
    examiner = _Examiner(case)
    try:
        _examine(examiner, case, folder)
    except AssertionError as failure:
        return Score(case, faults=[str(failure)])
    return examiner.score
