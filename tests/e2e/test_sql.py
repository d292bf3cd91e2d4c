"""`gcdump sql` and the exported database, on a real process. The recipes are those of docs/sql.md."""

import csv
import io
import json
import re
from types import SimpleNamespace

import pytest
from harness import ROOT, Program, build, gcdump, report, run

MANUAL = (ROOT / "docs/sql.md").read_text()
RECIPES = dict(re.findall(r"^(.*):\n\n```sql\n((?s:.*?))```", MANUAL, re.MULTILINE))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    with Program(build("tests/programs/Explored"), "=1+1'; DROP TABLE types; --") as program:
        dumps = []
        for name in "ab":
            program.step()
            dumps.append(program.collect(folder / f"{name}.dump", "--values"))
            gcdump("convert", dumps[-1], "-o", folder / f"{name}.sqlite")
    return SimpleNamespace(dumps=dumps, folder=folder)


def query(files, statement):
    return report("sql", "-e", statement, *files.dumps)


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_gives_the_same_rows_as_in_the_sqlite3_shell(files, title):
    rows = query(files, RECIPES[title])
    attach = "ATTACH 'a.sqlite' AS a; ATTACH 'b.sqlite' AS b"
    exported = json.loads(
        run("sqlite3", "-json", ":memory:", attach, RECIPES[title], cwd=files.folder).stdout
    )
    assert rows and len(rows) == len(exported)
    # Rows that tie may differ.
    for key in {"size", "retained", "bytes", "objects", "root"} & rows[0].keys():
        assert [row[key] for row in rows] == [row[key] for row in exported]


def test_the_manual_names_every_table_and_column(files):
    columns = query(
        files, "SELECT t.name t, c.name c FROM a.sqlite_schema t, pragma_table_info(t.name, 'a') c"
    )
    for column in columns:
        if not column["t"].startswith("sqlite_"):
            names = (f"`{column['t']}`", f"`{column['c']}`")
            assert any(all(name in line for name in names) for line in MANUAL.splitlines()), column
    assert len(columns) > 50


def test_the_tables_agree_with_the_reports(files):
    stat = report("stat", files.dumps[1])
    totals = [{"objects": stat["objects"], "bytes": stat["bytes"]}]
    assert query(files, "SELECT count(*) objects, sum(size) bytes FROM b.objects WHERE is_live") == totals
    assert query(files, "SELECT sum(count) objects, sum(bytes) bytes FROM b.holders") == totals
    assert (
        query(files, "SELECT sum(retained) n FROM b.dominators WHERE dominator IS NULL")[0]["n"]
        == stat["bytes"]
    )
    findings = [{"fingerprint": each["fingerprint"]} for each in report("diff", *files.dumps)["findings"]]
    assert findings and query(files, "SELECT fingerprint FROM b.findings") == findings


def test_a_hostile_type_name_stays_text(files):
    statement = "SELECT name, count FROM b.types WHERE name LIKE '%DROP%'"
    rows = list(
        csv.reader(io.StringIO(gcdump("sql", "--format", "csv", "-e", statement, *files.dumps).stdout))
    )
    assert rows[1:] == [["'=1+1'; DROP TABLE types; --", "40000"]]


def test_an_export_is_private_and_has_no_values(files):
    exported = files.folder / "a.sqlite"
    assert exported.stat().st_mode & 0o077 == 0
    assert run("sqlite3", exported, "PRAGMA integrity_check").stdout == "ok\n"
    assert not any("hunter2".encode(encoding) in exported.read_bytes() for encoding in ("utf-8", "utf-16-le"))


def test_a_failed_query_leaves_no_output_file(files, tmp_path):
    result = gcdump(
        "sql", "-e", "SELECT 1; SELECT nope", "-o", tmp_path / "out.csv", files.dumps[0], status=2
    )
    assert "no such column: nope" in result.stderr and not list(tmp_path.iterdir())
