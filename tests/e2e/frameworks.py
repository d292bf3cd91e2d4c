"""Builds and runs tests/frameworks: the same 50 tests under xUnit v2 and v3, NUnit, MSTest and TUnit.

As a script, it prints how much time `gcdump check` adds to `dotnet test`.
"""

import functools
import json
import statistics
import tempfile
import time
from pathlib import Path

from harness import BUILD, GCDUMP, ROOT, exclusively, run

SOLUTION = ROOT / "tests/frameworks/Frameworks.slnx"
ARTIFACTS = BUILD / "frameworks"
QUIET = {
    "TESTINGPLATFORM_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "TUNIT_DISABLE_HTML_REPORTER": "true",
}

# xUnit v2 has no adapter of its own for Microsoft.Testing.Platform, and TUnit none for VSTest.
FRAMEWORKS = {
    "vstest": ["MSTest", "NUnit", "XunitV2", "XunitV3"],
    "mtp": ["MSTest", "NUnit", "TUnit", "XunitV3"],
}


@functools.cache
def build_suites():
    with exclusively("dotnet-build"):
        for project in (SOLUTION, SOLUTION.parent / "TUnit"):
            run("dotnet", "build", project, "--artifacts-path", ARTIFACTS, "--disable-build-servers")


def assembly(framework):
    build_suites()
    return ARTIFACTS / f"bin/{framework}/debug/Shop.{framework}.dll"


@functools.cache
def assembly_for_net8():
    """xUnit v3's suite, which is a program of its own."""
    artifacts = BUILD / "frameworks-net8"
    properties = ["-p:TargetFrameworks=net8.0", "-p:TargetFramework=net8.0", "-p:LangVersion=latest"]
    with exclusively("dotnet-build"):
        run(
            "dotnet",
            "build",
            SOLUTION.parent / "XunitV3",
            *properties,
            "--artifacts-path",
            artifacts,
            "--disable-build-servers",
        )
    return next(artifacts.glob("bin/XunitV3/*/Shop.XunitV3.dll"))


def dotnet_test(runner, folder, framework=None):
    """The command that runs one framework's tests, or all in parallel, when started in `folder`."""
    build_suites()
    if runner == "vstest":
        project = SOLUTION.parent / framework if framework else SOLUTION
        options = ["--no-build", "--artifacts-path", ARTIFACTS, "-p:IsTestingPlatformApplication=false"]
        return ["dotnet", "test", project, *options, "-nodeReuse:false"]
    (folder / "global.json").write_text(json.dumps({"test": {"runner": "Microsoft.Testing.Platform"}}))
    modules = [
        assembly(name).relative_to(ARTIFACTS) for name in ([framework] if framework else FRAMEWORKS[runner])
    ]
    return ["dotnet", "test", "--test-modules", ";".join(map(str, modules)), "--root-directory", ARTIFACTS]


def _seconds(command, folder):
    start = time.monotonic()
    run(*command, cwd=folder, env=QUIET)
    return time.monotonic() - start


def _print_added_time():
    for runner, frameworks in FRAMEWORKS.items():
        for framework in [*frameworks, None]:
            with tempfile.TemporaryDirectory() as folder:
                command = dotnet_test(runner, Path(folder), framework)
                pairs = [
                    (_seconds(command, folder), _seconds([GCDUMP, "check", "--", *command], folder))
                    for _ in range(3)
                ]
            plain, checked = map(statistics.median, zip(*pairs))
            print(
                f"{runner:6} {framework or 'all':8} {plain:5.2f} s -> {checked:5.2f} s  ({checked - plain:+.2f} s)",
                flush=True,
            )


if __name__ == "__main__":
    _print_added_time()
