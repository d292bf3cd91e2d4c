"""Runs the seeded mutation pass of tests/fuzz."""

from harness import BUILD, run

MOST_MEGABYTES = 2000


def check_mutations(target, count, *seeds, dumps=()):
    """`dumps` are those that the target `runtime` damages."""
    settings = {"GCDUMP_FUZZ_DUMPS": ":".join(map(str, dumps))}
    output = run(BUILD / "bin" / "mutate", target, count, *seeds, env=settings).stdout
    read, refused, megabytes = map(int, output.split())
    # Otherwise the damage reaches nothing, or nothing past the first check.
    assert read > 0 and refused > 0
    assert megabytes < MOST_MEGABYTES
