// Prints what ClrMD finds in each core, as one line of JSON. The tests take it as the truth, and the
// benchmarks as the time to beat.
using System.Collections.Immutable;
using System.Runtime.InteropServices;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;
using Oracle;

const string RootOption = "--root=";
string[] cores = [.. args.Where(argument => !argument.StartsWith("--"))];
if (cores.Length == 0)
{
    Console.Error.WriteLine($"usage: dotnet Oracle.dll [--mapped] [--holders] [{RootOption}HEX]... CORE...");
    return 2;
}

// ClrMD's other reader is quicker than its default, and takes more memory.
bool mapped = args.Contains("--mapped");
bool listsHolders = args.Contains("--holders");
ulong[] moreRoots =
[
    .. args.Where(argument => argument.StartsWith(RootOption))
        .Select(argument => Convert.ToUInt64(argument[RootOption.Length..], 16)),
];
var format = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
foreach (string core in cores)
    Console.WriteLine(JsonSerializer.Serialize(Census(core, mapped, listsHolders, moreRoots), format));
return 0;

static object Census(string core, bool mapped, bool listsHolders, ulong[] moreRoots)
{
    using DataTarget target = DataTarget.LoadDump(
        core,
        new DataTargetOptions { FileLocator = new NoDownloads(), UseLockFreeMemoryMapReader = mapped }
    );
    ClrInfo clr = target.ClrVersions.Single();
    // The cores are our own, so the DAC beside the runtime that they name is safe to load.
    string dac = Path.Combine(Path.GetDirectoryName(clr.ModuleInfo.FileName)!, "libmscordaccore.so");
    using ClrRuntime runtime = clr.CreateRuntime(dac, ignoreMismatch: true);
    var graph = new HeapGraph(runtime.Heap, moreRoots);
    return new
    {
        graph.References,
        IsSound = runtime.Heap.CanWalkHeap && graph.IsWhole,
        Statics = listsHolders ? Holders.Statics(runtime).ToList() : null,
        Handles = listsHolders ? Holders.Handles(runtime).ToList() : null,
        Types = graph.TotalsByType().ToList(),
        Threads = runtime
            .Threads.Where(thread => thread.IsAlive)
            .Select(thread => new
            {
                OsId = thread.OSThreadId,
                Roots = thread.EnumerateStackRoots().Select(root => $"{root.Object.Address:x}").ToList(),
            })
            .ToList(),
    };
}

/// <summary>Takes the place of ClrMD's default locator, which asks a public symbol server.</summary>
internal sealed class NoDownloads : IFileLocator
{
    public string? FindPEImage(string fileName, int buildTimeStamp, int imageSize, bool checkProperties) =>
        null;

    public string? FindPEImage(
        string fileName,
        SymbolProperties archivedUnder,
        ImmutableArray<byte> buildIdOrUUID,
        OSPlatform originalPlatform,
        bool checkProperties
    ) => null;
}
