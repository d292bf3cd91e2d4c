"""The stepped programs of tests/verdict get their known answers. `./dev bench verdict` scores the rest."""

import pytest
from verdict_cases import PROGRAMS, cases_of
from verdict_recording import record
from verdict_scoring import Question, score

CASES = [*cases_of(PROGRAMS / "Plain"), *cases_of(PROGRAMS / "Packages")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_verdict_is_the_known_answer(case, tmp_path):
    result = score(case, record(case, tmp_path / "dumps"))
    misses = "\n".join(str(mark) for mark in result.marks if not mark.is_right)
    assert result.faults == []
    assert result.is_right, misses
    assert all(mark.is_right for mark in result.marks_for(Question.LINE, Question.ADVICE)), misses
