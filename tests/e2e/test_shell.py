"""`gcdump shell` on a real process: its values, its agreement with SOS, and its prompt."""

import os
import re
from types import SimpleNamespace

import peers
import pexpect
import pytest
from harness import GC_MODES, GCDUMP, Program, build, gcdump

SECRET = '"hunter2 ż\U0001F600\\x1b[2J\ufffd"'


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    with Program(build("tests/programs/Explored"), env=GC_MODES["server"]) as program:
        program.step()
        return SimpleNamespace(
            plain=program.collect(folder / "plain.dump"),
            values=program.collect(folder / "values.dump", "--values"),
            core=program.core(folder / "core"),
        )


def shell(dump, *commands, **options):
    return gcdump("shell", dump, *(word for line in commands for word in ("-c", line)), **options).stdout


def account_in(dump):
    """The address of the program's Account, and the value of each of its fields."""
    address = shell(dump, "dumpheap -short -type Explored.Account").strip()
    rows = shell(dump, f"!do {address}").partition("Value\n")[2].splitlines()
    return address, {cells[1]: cells[-1] for row in rows if len(cells := re.split(r"  +", row.strip())) == 4}


def elements(dump, field):
    return re.findall(r"^\[\d+\] (.*)", shell(dump, f"dumparray {field.split()[0]}"), re.MULTILINE)


@pytest.mark.parametrize("source", ["values", "core"])
def test_values_are_shown(dumps, source):
    dump = getattr(dumps, source)
    _, fields = account_in(dump)
    expected = {"Id": "-9000000000", "Rate": "0.25", "IsOpen": "true", "Grade": "'é'", "Payday": "5"}
    assert {name: fields[name] for name in expected} == expected
    assert (fields["Missing"], fields["Last.Amount"]) == ("null", "77")
    assert fields["Secret"].endswith(SECRET) and fields["Owner"].endswith('"Ada"')
    assert elements(dump, fields["Limits"]) == ["-1", "2", "300"]
    assert elements(dump, fields["Grid"]) == ["1.5", "2", "3", "4"]
    first, second = elements(dump, fields["Entries"])
    assert "Amount = 1" in first and "Note = null" in first
    assert "Amount = 2" in second and '"second"' in second
    assert re.search(
        rf"^ +1 +\d+  {re.escape(SECRET)}$", shell(dump, "dumpheap -strings -stat"), re.MULTILINE
    )


def test_a_plain_dump_has_references_but_no_values(dumps):
    _, fields = account_in(dumps.plain)
    assert fields["Id"] == "?" and fields["Secret"].endswith("System.String")
    refusal = gcdump("shell", dumps.plain, "-c", "dumpheap -strings", status=2)
    assert "collect --values" in refusal.stderr


def test_only_the_commands_for_values_show_them(dumps):
    address, fields = account_in(dumps.core)
    secret = fields["Secret"].split()[0]
    commands = [
        f"gcroot {secret}",
        f"referrers {secret}",
        f"dominators {address}",
        f"pathto {address} {secret}",
    ]
    answer = shell(dumps.core, *commands, "leaks", "gchandles", "eeheap -gc", "verifyheap")
    assert "Secret" in answer and "hunter2" not in answer


def test_dumpdelegate_lists_each_subscriber(dumps):
    address, fields = account_in(dumps.plain)
    rows = shell(dumps.plain, f"dumpdelegate {fields['Changed'].split()[0]}").splitlines()[1:]
    audit = [address, "Explored.Account.Audit"]
    assert [row.split()[:2] for row in rows] == [audit, ["static", "Explored.Bank.Announce"], audit]


def statistics(text):
    """Each table of types in the text, as counts and bytes by MethodTable, with its line of totals."""
    return [
        (sorted(re.findall(r"^ *([0-9a-f]{12}) +([\d,]+) +([\d,]+) ", rows, re.MULTILINE)), total)
        for rows, total in re.findall(r"Class Name\n(.*?)^(Total .*?bytes)", text, re.DOTALL | re.MULTILINE)
    ]


def test_dumpheap_and_gcwhere_agree_with_sos(dumps):
    places = [
        shell(dumps.core, f"dumpheap -short -gen {generation}").split()[::step]
        for generation, step in [
            ("gen0", 4000),
            ("gen1", 400),
            ("gen2", 400),
            ("loh", 1),
            ("poh", 1),
            ("foh", 400),
        ]
    ]
    addresses = [address for some in places for address in some]
    tables = ["", "-type Explored", "-min 100 -max 1000", "-gen gen2", "-gen loh"]
    commands = [f"dumpheap -stat {flags}" for flags in tables] + [f"gcwhere {each}" for each in addresses]
    ours, theirs = shell(dumps.core, *commands), peers.sos(dumps.core, *commands)

    assert len(statistics(ours)) == len(tables) and statistics(ours) == statistics(theirs)
    found = re.findall(r"^(\w{12}) +(\d+) +(\w+) +(\w+-\w+)", ours, re.MULTILINE)
    assert [place[0] for place in found] == addresses
    assert {"0", "2", "large", "pinned", "frozen"} <= {place[2] for place in found}
    assert found == re.findall(r"^0*(\w{12}) +(\d+) +\w{12,} +(\w+) +(\w+-\w+)", theirs, re.MULTILINE)


def test_a_script_on_standard_input_stops_at_its_first_failure(dumps):
    script = "\ufeff# Saved on Windows\r\n!dumpheap -stat -type Explored.Young\r\n\r\ndumphepa\r\nhelp\r\n"
    result = gcdump("shell", dumps.plain, input=script, status=2)
    assert result.stdout.endswith("Total 2 objects, 160,048 bytes\n")
    assert "Did you mean dumpheap?" in result.stderr


def test_the_prompt_completes_remembers_and_survives_ctrl_c(dumps, tmp_path):
    def prompt():
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "XDG_STATE_HOME": str(tmp_path)}
        return pexpect.spawn(str(GCDUMP), ["shell", str(dumps.plain)], env=environment, encoding="utf-8")

    def type_at(terminal, keys, answer):
        terminal.expect("> ")
        terminal.waitnoecho()
        terminal.send(keys)
        terminal.expect(answer)

    with prompt() as terminal:
        type_at(terminal, "nonsense\r", "unknown command")
        type_at(terminal, "sql SELECT 6 * 7; SELECT count(*) FROM refs x, refs y, refs z\r", "42")
        terminal.sendintr()
        terminal.expect("interrupted")
        type_at(terminal, "dumph\t-sta\t-type accou\t\r", "Total 1 objects")
        type_at(terminal, "\x04", pexpect.EOF)
    assert terminal.exitstatus == 0
    with prompt() as terminal:
        type_at(terminal, "\x1b[A\r", r"Explored\.Account\s+Total 1 objects")
    assert (tmp_path / "gcdump/history").stat().st_mode & 0o077 == 0
