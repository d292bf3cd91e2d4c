using System.Runtime;

namespace Recorded;

/// <summary>Does to its heap, and to itself, what the recorder's tests ask for on each line of input.</summary>
internal static class Program
{
    private static readonly List<object> s_ballast = [];

    private static int Main(string[] args)
    {
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line)
        {
            string[] words = line.Split(' ');
            Step(words[0], words.Length > 1 ? int.Parse(words[1]) : 0);
            Console.WriteLine("done");
        }
        return args is [string status] ? int.Parse(status) : 0;
    }

    private static void Step(string name, int number)
    {
        Action step = name switch
        {
            "" => () => { },
            "busy" => Workers.Start,
            "progress" => () => Console.WriteLine(Workers.AwaitProgress()),
            "fill" => () => Fill(number),
            "add" => () => Population.Add(number),
            "halve" => Population.Halve,
            "addresses" => Population.PrintAddresses,
            "churn" => () => Population.Churn(number),
            "buffers" => () => Allocations.DropBuffers(number),
            "finalizables" => () => Allocations.DropFinalizables(number),
            "plugins" => () => Plugin.RunAndUnload(number),
            "block" => Allocations.BlockFinalizerThread,
            "compact" => Compact,
            "background" => () => GC.Collect(2, GCCollectionMode.Forced, blocking: false),
            "collections" => () => Console.WriteLine(GC.CollectionCount(0)),
            "quiet" => () => GC.TryStartNoGCRegion(20_000_000),
            "latency" => () => Console.WriteLine(GCSettings.LatencyMode),
            "socket" => () =>
                Console.WriteLine(GC.GetConfigurationVariables().GetValueOrDefault("GCDumpSocket")),
            "exit" => () => Environment.Exit(number),
            _ => throw new ArgumentException($"unknown step: {name}"),
        };
        step();
    }

    private static void Fill(int megabytes)
    {
        const int LinkSize = 24;
        Link? chain = null;
        for (long bytes = 0; bytes < megabytes * 1_000_000L; bytes += LinkSize)
            chain = new Link(chain);
        s_ballast.Add(chain!);
    }

    private static void Compact()
    {
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }
}

internal sealed class Link(Link? next)
{
    public Link? Next => next;
}
