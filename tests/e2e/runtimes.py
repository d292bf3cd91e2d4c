"""Other versions of the .NET runtime than the installed one, restored from NuGet on first use."""

import shutil
import tempfile
from pathlib import Path

import harness

NET7, NET8, NET9, NET10, NET11 = "7.0.20", "8.0.34", "9.0.23", "10.0.0", "11.0.0"

PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <ItemGroup><PackageDownload Include="{pack}" Version="[{version}]" /></ItemGroup>
</Project>
"""


def restore(kind: str, version: str, platform: str) -> Path:
    """The files of a Runtime or Host pack, in the NuGet package folder."""
    pack = f"Microsoft.NETCore.App.{kind}.{platform}"
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "pack.csproj")
        project.write_text(PROJECT.format(pack=pack, version=version))
        harness.run("dotnet", "restore", project, "--disable-build-servers")
    packages = harness.run("dotnet", "nuget", "locals", "global-packages", "--list").stdout.partition(":")[2]
    return Path(packages.strip(), pack.lower(), version, "runtimes", platform)


def folder(version: str, platform: str = "linux-x64") -> Path:
    """The runtime's own folder, with libcoreclr.so and createdump, inside a dotnet root of its own."""
    root = harness.BUILD / "runtimes" / platform / version
    framework = root / "shared" / "Microsoft.NETCore.App" / version
    with harness.exclusively("runtimes"):
        if not (root / "complete").exists():
            pack = restore("Runtime", version, platform)
            for source in [pack / "native", *pack.glob("lib/*")]:
                shutil.copytree(source, framework, dirs_exist_ok=True)
            next(framework.glob("createdump*")).chmod(0o755)
            resolver = root / "host" / "fxr" / version
            resolver.mkdir(parents=True, exist_ok=True)
            shutil.copy(next(framework.glob("*hostfxr.*")), resolver)
            if platform == "linux-x64":
                shutil.copy(shutil.which("dotnet") or "dotnet", root)
            (root / "complete").touch()
    return framework


def conda_launcher(major: int) -> list[object]:
    """Like `launcher`, for conda-forge's build of a major version, which micromamba installs on first use."""
    prefix = harness.BUILD / "runtimes" / "conda-forge" / str(major)
    with harness.exclusively("runtimes"):
        if not prefix.exists():
            harness.run(
                "micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge", f"dotnet-runtime={major}"
            )
    return [prefix / "lib/dotnet/dotnet"]


def launcher(version: str) -> list[object]:
    """The command that runs an assembly on that runtime, for `harness.Program`."""
    return [folder(version).parents[2] / "dotnet", "exec", "--fx-version", version]
