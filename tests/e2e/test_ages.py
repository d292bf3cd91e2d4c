"""What the recorder knows of a real program's history and code, in `leaks`, in SQL and under a policy."""

import pytest
from harness import Program, build, gcdump, report

HOLDER = "Chat.Room.MessagePosted"
DUMPS = 5


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ages")
    with Program(build("samples/Leaks"), "static-event") as program:
        paths = [program.collect(folder / "0.dump")]
        for number in range(1, DUMPS):
            program.step()
            paths.append(program.collect(folder / f"{number}.dump"))
    return paths


def leaks_in(answer):
    return [finding["holder"] for finding in answer["findings"] if finding["severity"] == "leak"]


def test_the_last_dump_alone_shows_what_accumulates(dumps):
    answer = report("leaks", dumps[-1])
    assert leaks_in(answer) == [HOLDER]
    assert answer["findings"][0]["bytes_per_minute"] > 0
    assert sum(row["bytes_after"] for row in answer["holders"]) == report("stat", dumps[-1])["bytes"]


def test_sql_has_the_survivors_of_each_snapshot(dumps):
    statement = f"SELECT snapshots, min_age_ms, count FROM survival WHERE holder = '{HOLDER}' ORDER BY 1"
    rows = report("sql", "-e", statement, dumps[-1])
    assert [row["snapshots"] for row in rows] == list(range(DUMPS))
    assert [row["min_age_ms"] for row in rows] == sorted(row["min_age_ms"] for row in rows)
    for number, dump in enumerate(dumps):
        connections = next(
            each for each in report("stat", dump)["types"] if each["name"] == "Chat.Connection"
        )
        old_enough = sum(row["count"] for row in rows if row["snapshots"] >= DUMPS - 1 - number)
        # Each has its handler. The event's own delegate and array are replaced as it grows.
        assert 0 <= old_enough - 2 * connections["count"] <= 2


def test_a_birth_keeps_its_time_from_dump_to_dump(dumps):
    statement = "SELECT born_ms, age_ms FROM births WHERE is_live AND holder LIKE 'Chat.%' ORDER BY 1"
    earlier, later = (report("sql", "-e", statement, dump) for dump in dumps[-2:])
    assert earlier and len(later) > len(earlier)
    assert later[0]["born_ms"] == earlier[0]["born_ms"] and later[0]["age_ms"] > earlier[0]["age_ms"]


def test_the_ledger_in_sql_adds_up(dumps):
    statement = "SELECT sum(bytes_before) before, sum(bytes_after) after FROM b.ledger"
    before, after = (report("stat", dump)["bytes"] for dump in dumps[:2])
    assert report("sql", "-e", statement, *dumps[:2]) == [{"before": before, "after": after}]


def test_a_pattern_of_the_users_bounds_a_holder(dumps, tmp_path):
    policy = tmp_path / "gcdump.toml"
    policy.write_text(f"[[pattern]]\nname = '{HOLDER}'\nlimit = 100_000\n")
    answer = report("diff", dumps[0].parent, cwd=tmp_path)
    assert leaks_in(answer) == [] and answer["holders"][0]["state"] == "bounded"
    assert leaks_in(report("diff", "--no-policy", *dumps, cwd=tmp_path)) == [HOLDER]

    policy.write_text(f"[[pattern]]\nname = '{HOLDER}'\nlimit = 5\nadvice = 'Close each {{type}}.'\n")
    assert report("diff", *dumps, cwd=tmp_path)["findings"][0]["advice"] == "Close each Connection."

    policy.write_text("[[pattern]]\nlimit = 5\n")
    assert "would match every holder" in gcdump("diff", *dumps, cwd=tmp_path, status=2).stderr


def test_an_assembly_can_be_declared_a_library(dumps, tmp_path):
    def evidence():
        return " ".join(report("diff", *dumps, cwd=tmp_path)["findings"][0]["evidence"])

    assert "Chat.Connection.OnMessage" in evidence()
    (tmp_path / "gcdump.toml").write_text("[code]\nlibraries = ['Leaks']\n")
    assert "Chat.Connection.OnMessage" not in evidence()
