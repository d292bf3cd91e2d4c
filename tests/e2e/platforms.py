"""Real dumps of tests/programs/Holder from other platforms, made on an x64 Debian machine.

Each maker takes the paths to write. The first dump is of the program at rest, and before each later one it
takes its step `leak`. The program's own files are left in `app` beside the first dump.
"""

import hashlib
import shutil
import tarfile
import tempfile
from pathlib import Path

import holder
import runtimes
from harness import BUILD, ROOT, Program, build, exclusively, run

NET10 = "10.0.12"

# MINIDUMP_TYPE flags: all memory with handles, unloaded modules, and the details of memory and threads, as
# Task Manager, `procdump -ma` and `dotnet-dump collect` ask for.
_FULL_MINIDUMP = 0x1826

_ANY_MAJOR = {"DOTNET_ROLL_FORWARD": "LatestMajor", "DOTNET_TC_BackgroundWorkerTimeoutMs": "7FFFFFFF"}


def _install(assembly, app, version, platform):
    """Copies a program into the folder `app`, and returns the platform's executable that starts it."""
    shutil.copytree(assembly.parent, app, dirs_exist_ok=True)
    (template,) = (runtimes.restore("Host", version, platform) / "native").glob("apphost*")
    # The SDK does the same: it writes the assembly's name over this mark.
    mark = hashlib.sha256(b"foobar").hexdigest().encode()
    executable = app / (assembly.stem + template.suffix)
    executable.write_bytes(
        template.read_bytes().replace(mark, assembly.name.encode().ljust(len(mark), b"\0"))
    )
    executable.chmod(0o755)
    return executable


def _take_cores(executable, paths, kind, env=None):
    program = Program(executable, recorder=False, launcher=(), env=env)
    try:
        for path in paths:
            program.step("" if path == paths[0] else "leak")
            program.core(path, kind)
    finally:
        # On the makeshift C++ library for musl, .NET 11 does not exit by itself.
        program.kill()
    return paths


def _publish(app, platform, *properties):
    """Publishes the program with the SDK's own runtime in it."""
    with tempfile.TemporaryDirectory() as artifacts:
        run(
            *("dotnet", "publish", ROOT / "tests/programs/Holder", "--disable-build-servers", "-o", app),
            *("--artifacts-path", artifacts, "--self-contained", "-r", platform, "-f", "net10.0"),
            *(f"-p:{setting}" for setting in ("TargetFrameworks=net10.0", "UseAppHost=true", *properties)),
        )
    return app / ("Holder.exe" if platform == "win-x64" else "Holder")


# The program copes with having no file of its own, of which the compiler warns.
_SINGLE_FILE = ("PublishSingleFile=true", "NoWarn=IL3000")


def self_contained(*paths):
    return _take_cores(_publish(paths[0].parent / "app", "linux-x64"), paths, "heap")


def publish_single_file(app):
    return _publish(app, "linux-x64", *_SINGLE_FILE)


def single_file(*paths):
    return _take_cores(publish_single_file(paths[0].parent / "app"), paths, "full")


def install_for_musl(app, version):
    """The program's executable, and the variables that it needs."""
    executable = _install(holder.assembly(), app, version, "linux-musl-x64")
    for name in ("libstdc++.so.6", "libgcc_s.so.1"):
        shutil.copy(run("g++", f"-print-file-name={name}").stdout.strip(), app)
    # Both name glibc's loader among their needs, which brings the shim in.
    shim = ROOT / "tests/programs/GlibcOnMusl/shim.c"
    run("musl-gcc", "-shared", "-fPIC", shim, "-o", app / "ld-linux-x86-64.so.2")
    root = runtimes.folder(version, "linux-musl-x64").parents[2]
    return executable, {**_ANY_MAJOR, "DOTNET_ROOT": str(root), "LD_LIBRARY_PATH": str(app)}


def musl(*paths, version=NET10, kind="heap", env=None):
    executable, settings = install_for_musl(paths[0].parent / "app", version)
    return _take_cores(executable, paths, kind, {**settings, **(env or {})})


def windows(*paths, version=NET10, env=None):
    executable = _install(holder.assembly(), paths[0].parent / "app", version, "win-x64")
    return _take_minidumps(executable, paths, version, env)


def windows_single_file(*paths):
    # Wine cannot map an assembly from the middle of a file, and need not where they are compressed.
    executable = _publish(
        paths[0].parent / "app", "win-x64", *_SINGLE_FILE, "EnableCompressionInSingleFile=true"
    )
    return _take_minidumps(executable, paths, NET10)


def _take_minidumps(executable, paths, version, env=None):
    dumper = _install(build("tests/programs/MiniDump"), executable.parent, version, "win-x64")
    root = runtimes.folder(version, "win-x64").parents[2]
    with tempfile.TemporaryDirectory() as prefix:
        wine = {"WINEPREFIX": prefix, "WINEDEBUG": "-all", "DISPLAY": ""}
        # Wine would offer to download its own .NET and browser.
        setup = {**wine, "WINEDLLOVERRIDES": "mscoree=;mshtml="}
        settings = {**wine, **_ANY_MAJOR, "WINEDLLOVERRIDES": "mshtml=;winedbg.exe=d", **(env or {})}
        try:
            run("wineboot", "--init", env=setup)
            files = [f"Z:{path}" for path in paths]
            run(
                "wine",
                dumper,
                f"Z:{executable}",
                _FULL_MINIDUMP,
                *files,
                env={**settings, "DOTNET_ROOT": f"Z:{root}"},
            )
        finally:
            # These concern only the server of this prefix.
            run("wineserver", "--kill", env=wine, status=None)
            run("wineserver", "--wait", env=wine)
    return paths


def is_debian():
    return "ID=debian" in Path("/etc/os-release").read_text().split()


def _arm64_system():
    """A folder with Debian's arm64 kernel, C and C++ libraries, and BusyBox. The machine's apt is not changed."""
    system = BUILD / "arm64-system"
    with exclusively("arm64-system"), tempfile.TemporaryDirectory() as state:
        if system.exists():
            return system
        Path(state, "lists/partial").mkdir(parents=True)
        Path(state, "status").touch()
        options = [
            f"-o{option}"
            for option in (
                *("APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::Cache={state}"),
                *(f"Dir::State={state}", f"Dir::State::status={state}/status"),
            )
        ]
        run("apt-get", *options, "update")
        needs = run("apt-cache", *options, "depends", "linux-image-cloud-arm64").stdout
        kernel = needs.partition("Depends:")[2].split()[0]
        run(
            "apt-get",
            *options,
            "download",
            kernel,
            "busybox-static",
            "libc6",
            "libstdc++6",
            "libgcc-s1",
            cwd=state,
        )
        unpacked = system.with_suffix(".partial")
        for package in Path(state).glob("*.deb"):
            run("dpkg-deb", "--extract", package, unpacked)
        return unpacked.rename(system)


_DISK_DRIVERS = "virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_blk".split()

_ARM64_INIT = """#!/bin/busybox sh
/bin/busybox mkdir -p /proc /tmp /out /sbin /usr/bin /usr/sbin
/bin/busybox --install -s
mount -t proc proc /proc
mount -t devtmpfs dev /dev
for driver in {drivers}; do insmod /drivers/$driver.ko; done
export DOTNET_ROOT=/dotnet {settings}
mkfifo /tmp/input /tmp/output
# start COMMAND...: runs the program, whose pid is then $!. step LINE: has it take one.
start() {{
  "$@" </tmp/input >/tmp/output &
  exec 3>/tmp/input 4</tmp/output
  read -r ready <&4
}}
step() {{
  echo $1 >&3
  read -r answer <&4
}}
cd /out
exec </dev/null
{script}
tar -cf /dev/vda *
sync
poweroff -f
"""


def run_on_arm64(script, folder, version=NET10, env=None, gcdump=None):
    """Runs a shell script in a virtual machine, and puts the files that it writes into `folder`.

    The program is /app/Holder, and the installation `gcdump` is in /gcdump. Returns what the console printed.
    """
    system = _arm64_system()
    platform = "linux-arm64"
    _install(holder.assembly(), folder / "app", version, platform)
    with tempfile.TemporaryDirectory() as scratch:
        guest, initrd, disk = Path(scratch, "guest"), Path(scratch, "initrd"), Path(scratch, "disk")
        unwanted = shutil.ignore_patterns("boot", "modules", "share", "gconv")
        shutil.copytree(system, guest, symlinks=True, ignore=unwanted)
        shutil.copytree(folder / "app", guest / "app")
        shutil.copytree(runtimes.folder(version, platform).parents[2], guest / "dotnet")
        if gcdump:
            shutil.copytree(gcdump, guest / "gcdump", symlinks=True, ignore=unwanted)
        (guest / "drivers").mkdir()
        for driver in _DISK_DRIVERS:
            shutil.copy(next(system.rglob(f"{driver}.ko")), guest / "drivers")
        settings = " ".join(f"{name}={value}" for name, value in {**_ANY_MAJOR, **(env or {})}.items())
        (guest / "init").write_text(
            _ARM64_INIT.format(drivers=" ".join(_DISK_DRIVERS), settings=settings, script=script)
        )
        (guest / "init").chmod(0o755)
        files = "\n".join(str(path.relative_to(guest)) for path in sorted(guest.rglob("*")))
        run("cpio", "--create", "--format=newc", "-O", initrd, input=files, cwd=guest)
        run("truncate", "--size=2G", disk)
        console = run(
            *"qemu-system-aarch64 -M virt -cpu cortex-a72 -m 3072 -nic none -nographic -no-reboot".split(),
            *("-kernel", next(system.glob("boot/vmlinuz-*")), "-initrd", initrd),
            *("-append", "console=ttyAMA0 quiet panic=-1", "-drive", f"file={disk},format=raw,if=virtio"),
        ).stdout
        with tarfile.open(disk) as archive:
            archive.extractall(folder)
    return console


def arm64(*paths, version=NET10, env=None):
    steps = [
        f"step {'rest' if path == paths[0] else 'leak'}; /dotnet/shared/*/*/createdump --withheap --name /out/{path.name} $!"
        for path in paths
    ]
    console = run_on_arm64("\n".join(["start /app/Holder", *steps]), paths[0].parent, version, env)
    assert all(path.exists() for path in paths), console
    return paths
