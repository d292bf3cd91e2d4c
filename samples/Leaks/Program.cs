// Prints "ready" once the sample is warm, answers each line of input with one step and "done", and exits at
// the end of input.
var isFixed = args.Contains("--fixed");
var samples = new Dictionary<string, Func<Sample>>
{
    ["static-event"] = Make<Chat.StaticEvent>,
    ["process-event"] = Make<Export.ProcessEvent>,
    ["instance-event"] = Make<Trading.InstanceEvent>,
    ["unbounded-collection"] = Make<Audit.UnboundedCollection>,
    ["unbounded-cache"] = Make<Catalog.UnboundedCache>,
    ["growing-buffer"] = Make<Tracing.GrowingBuffer>,
    ["backlog"] = Make<Mail.Backlog>,
    ["timer-cycle"] = Make<Presence.TimerCycle>,
    ["linked-token"] = Make<Jobs.LinkedToken>,
    ["endless-task"] = Make<Uploads.EndlessTask>,
    ["abandoned-wait"] = Make<Polling.AbandonedWait>,
    ["unanswered-call"] = Make<Rpc.UnansweredCall>,
    ["root-transient"] = Make<Billing.RootTransient>,
    ["disposed-rooted"] = Make<Editor.DisposedRooted>,
    ["thread-local-cycle"] = Make<Parsing.ThreadLocalCycle>,
    ["weak-table-cycle"] = Make<Tagging.WeakTableCycle>,
    ["meter-per-use"] = Make<Metering.MeterPerUse>,
    ["empty-finalizer"] = Make<Geometry.EmptyFinalizer>,
    ["undisposed"] = Make<Imaging.Undisposed>,
    ["finalizer-backlog"] = Make<Storage.FinalizerBacklog>,
    ["blocked-finalizer"] = Make<Devices.BlockedFinalizer>,
    ["pinned-handle"] = Make<Audio.PinnedHandle>,
    ["strong-handle"] = Make<Interop.StrongHandle>,
    ["load-context"] = Make<Plugins.LoadContext>,
    ["dynamic-assemblies"] = Make<Feeds.DynamicAssemblies>,
    ["piling-threads"] = Make<Workers.PilingThreads>,
    ["native-memory"] = Make<Codecs.NativeLeak>,
    ["loh-buffer"] = Make<Reports.LohBuffer>,
    ["loh-fragmentation"] = Make<Video.LohFragmentation>,
    ["dirty-cards"] = Make<Sensors.DirtyCards>,
    ["duplicate-strings"] = Make<Crm.DuplicateStrings>,
    ["sparse-collections"] = Make<Routing.SparseCollections>,
    ["when-any"] = Make<Healthy.WhenAny>,
    ["reloading-config"] = Make<Healthy.ReloadingConfig>,
    ["warm-up"] = Make<Healthy.WarmCaches>,
    ["working-set"] = Make<Healthy.WorkingSet>,
};

if (
    args.Where(argument => argument != "--fixed").ToArray() is not [var name]
    || !samples.TryGetValue(name, out var make)
)
{
    Console.Error.WriteLine(
        $"usage: dotnet Leaks.dll NAME [--fixed]\nnames: {string.Join(' ', samples.Keys)}"
    );
    return 2;
}

using var sample = make();
sample.WarmUp();
Console.WriteLine("ready");
while (Console.ReadLine() is not null)
{
    sample.Step();
    Console.WriteLine("done");
}
return 0;

Sample Make<T>()
    where T : Sample, new() => new T { IsFixed = isFixed };
