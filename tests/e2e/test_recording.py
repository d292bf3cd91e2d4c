"""The commands run, env, ps and collect, on real programs."""

import json
import os
import shutil
import signal
import stat
import time
from pathlib import Path

import pytest
import runtimes
from harness import BUILD, GC_MODES, GCDUMP, TIMEOUT, build, gcdump, report, run

LIBRARY = BUILD / "lib" / "gcdump" / "libgcdump_gc.so"


@pytest.fixture(scope="module")
def recorded():
    return build("tests/programs/Recorded")


def listed(pid):
    (row,) = [row for row in report("ps") if row["pid"] == pid]
    return row


def count_of(dump, name):
    return sum(row["count"] for row in report("stat", dump)["types"] if row["name"] == name)


def label_of(dump):
    return report("heap", dump)["process"]["label"]


def await_dumps(folder, is_enough):
    deadline = time.monotonic() + TIMEOUT
    while not is_enough(dumps := sorted(folder.glob("*.dump"))):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return dumps


def test_the_library_exports_five_symbols_and_needs_only_libc():
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY).stdout.split()
    assert sorted(exported) == [
        "DllGetClassObject",
        "GC_Initialize",
        "GC_VersionInfo",
        "gcdumpDump",
        "gcdumpMark",
    ]
    lines = run("readelf", "--dynamic", LIBRARY).stdout.splitlines()
    needed = {line.split("[")[1].split(".")[0] for line in lines if "NEEDED" in line}
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld-linux-x86-64"}


def test_run_leaves_streams_and_exit_code_alone(recorded, private_folder):
    result = gcdump("run", "--", "dotnet", recorded, 42, input="socket\n", status=42)
    ready, socket, done = result.stdout.splitlines()
    assert (ready, done, result.stderr) == ("ready", "done", "")
    assert socket.startswith(f"{private_folder}/gcdump-") and not os.path.exists(socket)


def test_run_leaves_signals_alone_and_ps_sweeps_the_socket(start, recorded):
    program = start(recorded)
    (socket,) = program.step("socket")
    program.process.send_signal(signal.SIGTERM)
    assert program.process.wait(TIMEOUT) == -signal.SIGTERM
    gcdump("ps")
    assert not os.path.exists(socket)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["run"], "name the program"),
        (["run", "--", "/no/such/program"], "cannot run /no/such/program"),
        (["run", "--every", "often", "--", "true"], "--every takes a time"),
        (["run", "--at-exit", "-o", "/dev/null/dumps", "--", "true"], "cannot create the folder"),
        (["env", "--stress", "1MB"], "--engine generational"),
        (["collect"], "-p PID or -n NAME"),
        (["collect", "-p", os.getpid()], "no .NET process has pid"),
        (["collect", "-n", "Nobody"], "no .NET process is named"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    assert cause in gcdump(*arguments, status=2).stderr


@pytest.mark.parametrize("mode", GC_MODES)
def test_a_snapshot_has_the_newest_objects_and_forces_no_collection(start, recorded, tmp_path, mode):
    program = start(recorded, env={**GC_MODES[mode], "DOTNET_PROCESSOR_COUNT": "2"})
    program.step("add 100")
    program.step("finalizables 400")
    collections = program.step("collections")
    dump = program.collect(tmp_path / "a.dump", "--label", "first try")
    assert program.step("collections") == collections
    assert count_of(dump, "Recorded.Member") == 100
    assert stat.S_IMODE(dump.stat().st_mode) == 0o600

    heap = report("heap", dump)
    assert (heap["process"]["program"], heap["process"]["label"]) == ("Recorded", "first try")
    assert heap["gc"]["server"] == (mode in ("server", "datas"))
    assert heap["gc"]["datas"] == (mode == "datas")
    assert heap["gc"]["concurrent"] == (mode != "workstation")
    assert heap["gc"]["collections"][0] == int(collections[0])
    assert 400 <= heap["finalization"]["registered"] < 450
    assert 100 <= heap["finalization"]["suppressed"] < 150


def test_env_turns_the_recorder_on(start, recorded, tmp_path):
    folder = tmp_path / "the user's dumps"
    lines = gcdump("env", "--format", "shell", "--at-exit", "-o", folder).stdout
    program = start(recorded, recorder=False, launcher=["sh", "-c", f'{lines} exec dotnet "$@"', "sh"])
    assert listed(program.pid)["recorder"] == "stock"
    assert program.stop() == 0
    assert [label_of(dump) for dump in folder.iterdir()] == ["exit"]


def test_a_misspelt_engine_does_not_keep_a_program_from_starting(start, recorded):
    variables = {"DOTNET_GCPath": str(LIBRARY), "GCDUMP_ENGINE": "stok"}
    program = start(recorded, recorder=False, env=variables)
    assert "GCDUMP_ENGINE takes" in program.stderr
    assert listed(program.pid)["recorder"] == "stock"


def test_env_quotes_for_docker_and_systemd():
    options = ["--every", "5m", "-o", "/a $b%"]
    assert 'ENV GCDUMP_OUTPUT_DIR="/a \\$b%"\n' in gcdump("env", "--format", "dockerfile", *options).stdout
    assert '"GCDUMP_OUTPUT_DIR=/a $b%%"\n' in gcdump("env", "--format", "systemd", *options).stdout
    assert gcdump("env").stdout.splitlines() == [
        f"DOTNET_GCPath={LIBRARY}",
        "CORECLR_ENABLE_NOTIFICATION_PROFILERS=1",
        f"CORECLR_NOTIFICATION_PROFILERS={LIBRARY}={{67636475-6D70-7265-636F-726465720001}};",
    ]


def test_the_timer_keeps_the_newest_dumps_and_exit_adds_one(start, recorded, tmp_path):
    program = start(recorded, options=["--every", "50ms", "--keep", 2, "--at-exit"])
    first = await_dumps(tmp_path, bool)[0]
    await_dumps(tmp_path, lambda dumps: first not in dumps)
    print("exit 7", file=program.process.stdin, flush=True)
    assert program.process.wait(TIMEOUT) == 7
    assert [label_of(dump) for dump in sorted(tmp_path.iterdir())] == ["timer", "exit"]
    assert program.stderr == ""


def test_a_dump_is_taken_when_the_heap_reaches_a_size(start, recorded, tmp_path):
    program = start(recorded, options=["--when-heap", "20MB"])
    time.sleep(0.3)
    assert not list(tmp_path.iterdir())
    program.step("fill 30")
    (dump,) = await_dumps(tmp_path, bool)
    assert count_of(dump, "Recorded.Link") > 700_000


def test_collect_finds_a_program_by_name_and_names_the_dump(start, recorded, tmp_path):
    sockets = tmp_path / "sockets"
    shutil.copytree(recorded.parent, tmp_path / "app")
    for suffix in ("dll", "runtimeconfig.json"):
        (tmp_path / "app" / f"Recorded.{suffix}").rename(tmp_path / "app" / f"Named{os.getpid()}.{suffix}")
    name = f"Named{os.getpid()}"
    first = start(tmp_path / "app" / f"{name}.dll", options=["--socket-dir", sockets])
    printed = gcdump("collect", "-n", name.lower(), cwd=tmp_path).stdout
    (dump,) = tmp_path.glob(f"{name}-*-{first.pid}.dump")
    assert printed.startswith(dump.name)
    assert listed(first.pid)["snapshots"] == 1

    start(tmp_path / "app" / f"{name}.dll")
    assert "several processes fit" in gcdump("collect", "-n", name, status=2).stderr


def test_values_are_left_out_unless_asked_for(start, recorded, tmp_path):
    program = start(recorded)
    plain, full = program.collect(tmp_path / "a.dump"), program.collect(tmp_path / "b.dump", "--values")
    assert b"values.bytes" not in plain.read_bytes()
    assert b"values.bytes" in full.read_bytes()


def test_settling_runs_finalizers_and_has_a_time_limit(start, recorded, tmp_path):
    program = start(recorded)
    program.step("finalizables 100")
    assert count_of(program.collect(tmp_path / "a.dump", "--settle"), "Recorded.Mortal") == 0

    program.step("block")
    result = gcdump(
        "collect", "-p", program.pid, "-o", tmp_path / "b.dump", "--settle", "--settle-limit", 0.1
    )
    assert "did not settle" in result.stderr
    assert any("did not settle" in warning for warning in report("stat", tmp_path / "b.dump")["warnings"])


def test_a_no_gc_region_outlasts_a_snapshot(start, recorded, tmp_path):
    program = start(recorded)
    program.step("quiet")
    gcdump("verify", program.collect(tmp_path / "a.dump", "--settle"))
    assert program.step("latency") == ["NoGCRegion"]


@pytest.mark.parametrize("command", ["--version", "csc.dll", "vbc.dll", "watch", "format"])
def test_the_sdk_is_not_recorded(tmp_path, command):
    version, _, root = run("dotnet", "--list-sdks").stdout.splitlines()[-1].partition(" ")
    compiler = Path(root.strip("[]"), version, "Roslyn/bincore", command)
    words = [compiler, "-version"] if command.endswith(".dll") else [command, "--version"]
    gcdump("run", "--at-exit", "-o", tmp_path, "--", "dotnet", *dict.fromkeys(words))
    assert not list(tmp_path.iterdir())


def test_a_process_without_the_recorder_needs_pause(start, recorded, tmp_path):
    program = start(recorded, recorder=False)
    program.step("add 100")
    assert listed(program.pid)["recorder"] == "none"
    assert "--pause" in gcdump("collect", "-p", program.pid, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
    assert count_of(program.collect(tmp_path / "a.dump", "--pause"), "Recorded.Member") == 100


def test_net8_runs_on_unrecorded_with_the_collectors_variable_alone(start, tmp_path):
    version, reason = runtimes.NET8, "variables for a profiler"
    variables = {"DOTNET_GCPath": str(LIBRARY)}
    holder = build("tests/programs/Holder")
    program = start(holder, recorder=False, launcher=runtimes.launcher(version), env=variables)
    assert reason in listed(program.pid)["note"]
    assert reason in gcdump("collect", "-p", program.pid, status=2, cwd=tmp_path).stderr
    assert program.stop() == 0


def test_run_refuses_a_runtime_that_is_too_old():
    assert "has only .NET 7" in gcdump("run", "--", *runtimes.launcher(runtimes.NET7), status=2).stderr


@pytest.mark.parametrize("version", [runtimes.NET8, runtimes.NET9])
def test_run_records_older_runtimes_to_their_exit(recorded, tmp_path, version):
    command = ["run", "--at-exit", "-o", tmp_path, "--", *runtimes.launcher(version), recorded, 42]
    assert gcdump(*command, input="buffers 3\n", status=42).stderr == ""
    (dump,) = tmp_path.glob("*.dump")
    query = "SELECT count, method FROM sites WHERE type = 'System.Int16[]'"
    assert report("sql", "-e", query, dump) == [{"count": 3, "method": "Recorded.Allocations.DropBuffers"}]


def test_the_users_own_profilers_stay(recorded):
    own = {"CORECLR_ENABLE_NOTIFICATION_PROFILERS": "1", "CORECLR_NOTIFICATION_PROFILERS_64": "/own.so={1};"}
    (line,) = [line for line in gcdump("env", env=own).stdout.splitlines() if "_64=" in line]
    assert f"={LIBRARY}=" in line and line.endswith(";/own.so={1};")
    assert "PROFILERS" not in gcdump("env", env={"CORECLR_ENABLE_NOTIFICATION_PROFILERS": "0"}).stdout


def test_run_refuses_a_native_aot_program(tmp_path):
    # That compiler is a large download, and all that gcdump goes by is the section which it puts its code in.
    source = '__attribute__((section("__managedcode"))) int main(void) { return 0; }'
    run("cc", "-x", "c", "-", "-o", tmp_path / "App", input=source)
    assert "Native AOT" in gcdump("run", "--", tmp_path / "App", status=2).stderr


def test_a_child_whose_runtime_lacks_the_stock_collector_is_recorded(start, recorded, tmp_path):
    root = runtimes.folder(runtimes.NET10).parents[2]
    shutil.copytree(root, tmp_path / "dotnet", ignore=shutil.ignore_patterns("libclrgcexp.so"))
    launcher = [GCDUMP, "run", "--", "env", tmp_path / "dotnet" / "dotnet"]
    program = start(recorded, recorder=False, launcher=launcher)
    gcdump("verify", program.collect(tmp_path / "a.dump"))
    program.core(tmp_path / "core", "mini")
    assert (program.stop(), program.stderr) == (0, "")


@pytest.mark.parametrize(
    "variable, key, value",
    [
        ("DOTNET_GCName", None, "libclrgc.so"),
        ("DOTNET_GCName", None, "libown.so"),
        ("DOTNET_GCPath", None, "{app}/libown.so"),
        ("COMPlus_GCPath", None, "{app}/libown.so"),
        (None, "System.GC.Name", "libown.so"),
        (None, "System.GC.Path", "{app}/libown.so"),
    ],
)
def test_a_collector_that_the_program_chose_is_kept(start, recorded, tmp_path, variable, key, value):
    app = shutil.copytree(recorded.parent, tmp_path / "app")
    shutil.copy(runtimes.folder(runtimes.NET10) / "libclrgc.so", app / "libown.so")
    value = value.format(app=app)
    if key:
        path = app / "Recorded.runtimeconfig.json"
        settings = json.loads(path.read_text())
        settings["runtimeOptions"]["configProperties"][key] = value
        path.write_text(json.dumps(settings))
    launcher = runtimes.launcher(runtimes.NET10)
    program = start(app / recorded.name, launcher=launcher, env={variable: value} if variable else {})
    program.step("churn 100")
    assert program.stderr == ""
    assert value in listed(program.pid)["note"]
    assert value in Path(f"/proc/{program.pid}/maps").read_text()


def test_a_program_that_names_the_stock_collector_is_recorded(start, recorded):
    assert listed(start(recorded, env={"DOTNET_GCName": "libclrgcexp.so"}).pid)["recorder"] == "stock"
