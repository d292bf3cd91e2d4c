using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Recorded;

/// <summary>Threads that keep every part of the runtime changing while snapshots are taken.</summary>
internal static class Workers
{
    private static readonly Node?[] s_graph = new Node?[20_000];
    private static readonly ConditionalWeakTable<Node, Node> s_attachments = [];
    private static readonly Action[] s_jobs = [Rewire, Rewire, UseRuntime, Unload, Collect];
    private static readonly long[] s_rounds = new long[s_jobs.Length];

    public static void Start()
    {
        foreach ((Action job, int index) in s_jobs.Select((job, index) => (job, index)))
        {
            new Thread(() =>
            {
                for (; ; Thread.Sleep(2))
                {
                    job();
                    Interlocked.Increment(ref s_rounds[index]);
                }
            })
            {
                IsBackground = true,
            }.Start();
        }
    }

    /// <summary>Waits until each worker has finished another round, and gives the fewest rounds of any.</summary>
    public static long AwaitProgress()
    {
        long[] before = [.. s_rounds];
        while (before.Where((rounds, index) => Interlocked.Read(ref s_rounds[index]) == rounds).Any())
            Thread.Sleep(5);
        GC.WaitForPendingFinalizers();
        return s_rounds.Min();
    }

    private static Node? AnyNode() => s_graph[Random.Shared.Next(s_graph.Length)];

    private static void Rewire()
    {
        for (int index = 0; index < 2000; index++)
        {
            var node = new Node(new byte[Random.Shared.Next(300)]);
            AnyNode()?.Next = node;
            Interlocked.Exchange(ref s_graph[Random.Shared.Next(s_graph.Length)], node)?.Next = null;
        }
    }

    private static void UseRuntime()
    {
        var node = new Node(GC.AllocateUninitializedArray<byte>(Random.Shared.Next(200_000), pinned: true));
        s_attachments.Add(node, new Node(new object[Random.Shared.Next(30_000)]));
        GCHandle pin = GCHandle.Alloc(new byte[100], GCHandleType.Pinned);
        Allocations.DropFinalizables(50);
        Func<Node> make = Expression.Lambda<Func<Node>>(Expression.Constant(node)).Compile();
        var thread = new Thread(() => AnyNode()?.Next = make());
        thread.Start();
        thread.Join();
        pin.Free();
        Thread.Sleep(5);
    }

    private static void Unload()
    {
        Plugin.RunAndUnload(1);
        Thread.Sleep(10);
    }

    private static void Collect()
    {
        GC.Collect(Random.Shared.Next(1, 3), GCCollectionMode.Forced, blocking: Random.Shared.Next(3) == 0);
        Thread.Sleep(30);
    }

    private sealed class Node(object payload)
    {
        public object Payload => payload;
        public Node? Next { get; set; }
    }
}
