"""From .NET 11 on, the runtime itself may suspend an async method, in an object whose type has no metadata."""

import pytest
import runtimes
from harness import Program, build, report

CONTINUATION = "System.Runtime.CompilerServices.Continuation"
METHODS = {"stalled-async": "CallAsync", "abandoned-wait": "EnterAsync", "timer": "PollAsync"}


@pytest.fixture(scope="module", params=["dump", "core"])
def dumps(request, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("suspended") / f"{index}.{request.param}" for index in range(3)]
    is_recorded = request.param == "dump"
    launcher = runtimes.launcher(runtimes.NET11)
    with Program(build("tests/programs/Suspended"), recorder=is_recorded, launcher=launcher) as program:
        for path in paths:
            (program.collect if is_recorded else program.core)(path)
            program.step()
    yield paths
    for path in paths:
        path.unlink()


def test_continuations_are_named_after_their_methods(dumps):
    stat = report("stat", dumps[0], "--runtime", "none")
    counts = {row["name"]: row["count"] for row in stat["types"]}
    assert stat["warnings"] == []
    for method in METHODS.values():
        assert counts[f"{CONTINUATION}<Suspended.Program.<{method}>d>"] == 2000


def test_their_locals_are_fields(dumps):
    query = """SELECT DISTINCT field FROM objects JOIN refs ON target = address
               WHERE type = 'Suspended.Request' AND is_live"""
    fields = [row["field"] for row in report("sql", "-e", query, dumps[0])]
    assert fields and all(field.startswith("{local ") for field in fields)


def test_the_async_rules_name_the_method(dumps):
    findings = {finding["rule"]: finding for finding in report("diff", *dumps)["findings"]}
    assert findings.keys() == METHODS.keys()
    for rule, method in METHODS.items():
        assert f"Suspended.Program.{method}" in findings[rule]["evidence"][0]
