"""How tests start a program under the generational engine."""

from harness import gcdump

VERIFIED = ["--engine", "generational", "--verify-heap"]

# Two processors make a real server mode on any machine.
MODES = {
    name: {"DOTNET_gcServer": server, "DOTNET_gcConcurrent": concurrent, "DOTNET_PROCESSOR_COUNT": "2"}
    for name, server, concurrent in [
        ("workstation", "0", "0"),
        ("background", "0", "1"),
        ("server", "1", "0"),
        ("server-background", "1", "1"),
    ]
}

# A gen0 of 1 MiB, for programs that would otherwise hardly collect.
EAGER = {"DOTNET_GCgen0size": "100000"}


def run_under(options, *command, **run_options):
    return gcdump("run", *options, "--", "dotnet", *command, **run_options)
