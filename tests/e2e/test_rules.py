"""Each sample's fault is found and named in a real process, and healthy programs are left in peace."""

from typing import NamedTuple

import peers
import pytest
from harness import Program, build, gcdump, report


class Fault(NamedTuple):
    rule: str
    holder: str
    type: str
    # Words that the evidence must have, such as the program's callback.
    says: str = ""
    severity: str = "leak"


# Leaks from public bug reports.
PATTERNS = {
    "process-event": Fault(
        "static-event", "System.AppDomain.ProcessExit", "Export.Exporter", "Exporter.Flush"
    ),
    "linked-token": Fault(
        "cancellation-registration",
        "Jobs.Host.Stopping",
        "System.Threading.CancellationTokenSource.Linked1CancellationTokenSource",
    ),
    "root-transient": Fault("di-root-scope", "Billing.App.Services", "Billing.InvoiceWriter"),
    "unbounded-cache": Fault("unbounded-cache", "Catalog.Products.Cache", "Catalog.Product"),
    "endless-task": Fault("endless-task", "Uploads.Server.Stopped", "Uploads.Upload", "Upload.Abort"),
    "abandoned-wait": Fault(
        "abandoned-wait", "Polling.Inbox.Signal", "System.Threading.SemaphoreSlim.TaskNode"
    ),
    "backlog": Fault("backlog", "Mail.Outbox.Pending", "Mail.Message"),
    "timer-cycle": Fault("timer", "System.Threading.TimerQueue", "Presence.Session", "Session.SendHeartbeat"),
    "thread-local-cycle": Fault(
        "thread-local",
        "System.Threading.ThreadLocal<Parsing.Scratch>.ts_slotArray",
        "Parsing.Scratch",
        "refers back",
    ),
    "weak-table-cycle": Fault("weak-table", "Tagging.Tagger.Everything", "Tagging.Tag", "refers back"),
    "meter-per-use": Fault(
        "meter-per-use", "System.Diagnostics.Metrics.Meter.s_allMeters", "System.Diagnostics.Metrics.Meter"
    ),
    "pinned-handle": Fault("pinned-handle", "pinned handles to System.Int16[]", "System.Int16[]"),
    "blocked-finalizer": Fault(
        "blocked-finalizer", "finalizer queue", "Devices.Reading", "Devices.Port.Finalize"
    ),
    "load-context": Fault(
        "load-context",
        "System.Text.Json.JsonSerializerOptions.CachingContext._cache",
        "System.Reflection.LoaderAllocator",
    ),
}

OTHERS = {
    "static-event": Fault(
        "static-event", "Chat.Room.MessagePosted", "Chat.Connection", "Connection.OnMessage"
    ),
    "instance-event": Fault(
        "instance-event", "Trading.PriceFeed.PriceChanged", "Trading.Chart", "Chart.Plot"
    ),
    "web": Fault("static-event", "Shop.PriceList.PriceChanged", "Shop.Basket", "Basket.OnPriceChanged"),
    "unbounded-collection": Fault("unbounded-collection", "Audit.Trail.Recent", "Audit.Entry"),
    "growing-buffer": Fault("growing-buffer", "Tracing.Wire.Transcript", "System.IO.MemoryStream"),
    "unanswered-call": Fault(
        "stalled-async",
        "Rpc.Client.s_pending",
        "System.Threading.Tasks.TaskCompletionSource<System.String>",
        "Rpc.Client.CallAsync",
    ),
    "disposed-rooted": Fault("disposed-rooted", "Editor.Workspace.Open", "Editor.Document", "disposed"),
    "finalizer-backlog": Fault("finalizer-backlog", "finalizer queue", "Storage.Lease"),
    "strong-handle": Fault("leaked-handle", "strong handles to Interop.Download", "Interop.Download"),
    "dynamic-assemblies": Fault(
        "dynamic-assemblies", "assemblies named Microsoft.GeneratedCode", "System.Reflection.Assembly"
    ),
    "piling-threads": Fault("piling-threads", "threads in Workers.Worker.Run", "System.Threading.Thread"),
    "empty-finalizer": Fault(
        "empty-finalizer", "Geometry.Polygon.Finalize", "Geometry.Polygon", severity="warning"
    ),
    "undisposed": Fault("undisposed", "Imaging.Bitmap.Finalize", "Imaging.Bitmap", severity="warning"),
    "loh-buffer": Fault("loh-buffer", "Reports.Renderer.Render", "System.Byte[]", "100,024 bytes", "warning"),
    "loh-fragmentation": Fault(
        "loh-fragmentation", "Video.LohFragmentation._thumbnails", "System.Byte[]", severity="warning"
    ),
    "dirty-cards": Fault("dirty-cards", "Sensors.Sensor.Latest", "Sensors.Sensor", severity="warning"),
    "duplicate-strings": Fault(
        "duplicate-strings", "Crm.Customer.Country", "System.String", severity="warning"
    ),
    "sparse-collections": Fault(
        "sparse-collection",
        "Routing.Junction.Exits",
        "System.Collections.Generic.List<System.Int64>",
        "room for 500,000 items and hold 1,500",
        "warning",
    ),
}

FAULTS = {**PATTERNS, **OTHERS}
HEALTHY = ["when-any", "reloading-config", "warm-up", "working-set", "web"]

# The default budget follows the processor's cache. With this one, only the samples' own calls collect gen0.
ROOMY_GEN0 = {"DOTNET_GCgen0size": "4000000"}


def soak(names):
    return [pytest.param(name, marks=pytest.mark.soak) for name in names]


@pytest.fixture
def dumps_of(tmp_path):
    """Dumps a sample when it is ready, and after each further step. The files last until the test ends."""
    paths = []

    def take(name, kind, *options, count=3, env=None, configuration="Release"):
        command = [build("samples/Web")] if name == "web" else [build("samples/Leaks", configuration), name]
        taken = [tmp_path / f"{len(paths) + index}.{kind}" for index in range(count)]
        paths.extend(taken)
        with Program(*command, *options, recorder=kind == "dump", env=env) as program:
            for index, path in enumerate(taken):
                if index:
                    program.step()
                if kind == "gcdump":
                    peers.collect_gcdump(program.pid, path)
                else:
                    (program.collect if kind == "dump" else program.core)(path)
        return taken

    yield take
    for path in paths:
        if path.suffix == ".core":
            path.unlink(missing_ok=True)


def assert_only_finding(result, fault):
    found = [Fault(f["rule"], f["holder"], f["type"], fault.says, f["severity"]) for f in result["findings"]]
    assert found == [fault]
    (finding,) = result["findings"]
    assert fault.says in " ".join(finding["evidence"])
    assert finding["advice"]
    return finding


def assert_found_with_two_dumps_and_three(dumps, fault, *options):
    from_two = assert_only_finding(report("diff", *dumps[:2], *options), fault)
    from_three = assert_only_finding(report("diff", *dumps, *options), fault)
    assert from_two["fingerprint"] == from_three["fingerprint"]
    if fault.severity == "leak":
        assert (from_two["confidence"], from_three["confidence"]) == ("medium", "high")


def leaks_in(dumps):
    """What two dumps, three dumps and one dump call a leak."""
    results = [report("diff", *dumps[:2]), report("diff", *dumps), report("leaks", dumps[-1])]
    return [finding for result in results for finding in result["findings"] if finding["severity"] == "leak"]


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_the_only_finding(dumps_of, name):
    assert_found_with_two_dumps_and_three(dumps_of(name, "dump", env=ROOMY_GEN0), FAULTS[name])


# Without a recorder, churn shows only as the buffers that happen to be dead at the moment.
@pytest.mark.parametrize("name", [*PATTERNS, *soak(sorted(OTHERS.keys() - {"loh-buffer"}))])
def test_fault_is_the_only_finding_in_cores(dumps_of, name):
    assert_found_with_two_dumps_and_three(dumps_of(name, "core", env=ROOMY_GEN0), FAULTS[name])


@pytest.mark.parametrize("name", soak(sorted(FAULTS.keys() - {"loh-buffer"})))
def test_conservative_roots_do_not_change_the_finding(dumps_of, name):
    cores = dumps_of(name, "core", env=ROOMY_GEN0)
    assert_found_with_two_dumps_and_three(cores, FAULTS[name], "--runtime", "none")


@pytest.mark.parametrize("name", ["static-event", *soak(sorted(PATTERNS.keys() - {"blocked-finalizer"}))])
def test_gcdump_files_give_the_rule_and_say_what_they_lack(dumps_of, name):
    result = report("diff", *dumps_of(name, "gcdump", count=2))
    assert [(f["rule"], f["severity"]) for f in result["findings"]] == [(FAULTS[name].rule, "leak")]
    assert any("could not run" in warning and "empty-finalizer" in warning for warning in result["warnings"])


@pytest.mark.parametrize("name", [*FAULTS, "native-memory"])
def test_fixed_twin_reports_nothing(dumps_of, name):
    dumps = dumps_of(name, "dump", "--fixed", count=2, env=ROOMY_GEN0)
    assert report("diff", *dumps)["findings"] == []
    assert report("leaks", dumps[-1])["findings"] == []


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_program_has_no_leak(dumps_of, name):
    assert leaks_in(dumps_of(name, "dump", "--fixed")) == []


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["dump", "core"])
@pytest.mark.parametrize("name", HEALTHY)
@pytest.mark.parametrize("run", range(20))
def test_healthy_program_never_has_a_leak(dumps_of, name, kind, run):
    assert leaks_in(dumps_of(name, kind, "--fixed")) == []


def test_one_dump_warns_of_subscribers_and_counts_them(dumps_of):
    (dump,) = dumps_of("static-event", "dump", count=1)
    finding = assert_only_finding(report("leaks", dump), FAULTS["static-event"]._replace(severity="warning"))
    assert finding["count"] == 500
    assert 500 * 1024 < finding["bytes"] < 500 * 1200
    assert "Chat.Room.MessagePosted" in gcdump("gcroot", finding["example"], dump).stdout


def test_one_dump_calls_disposed_victims_a_leak(dumps_of):
    assert_only_finding(
        report("leaks", *dumps_of("disposed-rooted", "dump", count=1)), FAULTS["disposed-rooted"]
    )


def test_buffer_per_request_is_traced_to_its_line(dumps_of):
    (finding,) = report("diff", *dumps_of("loh-buffer", "dump", count=2))["findings"]
    assert finding["count"] == 500
    origin = finding["allocated_at"][0]
    assert origin["file"].endswith("LohBuffer.cs") and origin["line"] == 9


@pytest.mark.parametrize("configuration", ["Debug", "Release"])
def test_empty_finalizer_comes_with_its_code_and_cost(dumps_of, configuration):
    dumps = dumps_of("empty-finalizer", "dump", count=2, configuration=configuration, env=ROOMY_GEN0)
    finding = assert_only_finding(report("leaks", dumps[-1]), FAULTS["empty-finalizer"])
    assert any(line.endswith("ret") for line in finding["code"])
    assert "Of 1,000 allocated so far, 400 were promoted" in finding["evidence"][-1]


@pytest.mark.parametrize("kind", ["dump", "core"])
def test_lost_native_memory_is_a_leak_and_the_balance_shows_it(dumps_of, kind):
    dumps = dumps_of("native-memory", kind, count=2)
    result = report("diff", *dumps)
    (finding,) = result["findings"]
    assert (finding["rule"], finding["severity"]) == ("native-memory", "leak")
    leaked = 500 * 64 * 1024
    assert finding["native_bytes_growth"] == pytest.approx(leaked, rel=0.4 if kind == "dump" else 0.02)
    growth = {row["name"]: row["bytes_after"] - row["bytes_before"] for row in result["balance"]}
    assert growth["malloc in use"] == pytest.approx(leaked, rel=0.1)
    assert result["balance_of"] == ("resident" if kind == "dump" else "committed")
    if kind == "dump":
        assert finding["allocated_at"][0]["file"].endswith("NativeLeak.cs")
        resident = report("heap", dumps[-1])["memory"]["resident_bytes"]
        assert sum(row["bytes_after"] for row in result["balance"]) == resident
    assert result["verdict"]["cause"] == "native-memory"


@pytest.mark.parametrize("name", ["dynamic-assemblies", "piling-threads"])
def test_assemblies_and_threads_have_their_cost_and_line(dumps_of, name):
    (finding,) = report("diff", *dumps_of(name, "dump", count=3))["findings"]
    assert finding["native_bytes_growth"] > 4096 * finding["count_growth"]
    assert finding["allocated_at"][0]["file"].endswith(".cs")
