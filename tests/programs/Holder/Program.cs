// Builds a heap with known contents, prints "ready" and answers each line of input with "done".
// The line "leak" adds subscribers to a static event.
//   Holder [idle|queue|crash|out-of-memory|collect|work|busy]
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace Holder;

public static class Program
{
    public static readonly List<ByStatic> Items = [];
    public static readonly List<object> Kept = [];
    public static readonly object?[] Old = new object?[1000];
    public static Pair Boxed;
    public static string? Secret;
    public static Node? Chain;

    [ThreadStatic]
    public static ByThreadStatic? Local;

    public static event EventHandler? Changed;

    public static void Main(string[] arguments)
    {
        string mode = arguments.Length > 0 ? arguments[0] : "idle";
        FillStatics();
        FillHandles();
        EmitStatic();
        StartHoldingThread();
        if (typeof(Plugin).Assembly.Location != "")
            LoadPlugin(); // A single-file application has no file to load.
        if (mode == "queue")
            FillFinalizerQueue();
        GC.Collect();
        GC.Collect();
        AllocateYoung();
        if (mode == "crash")
            throw new InvalidOperationException("crashing as asked");
        while (mode == "out-of-memory")
            Kept.Add(new byte[1 << 20]);
        if (mode == "collect")
            StartCollecting();
        if (mode == "work")
            new Thread(Work) { IsBackground = true }.Start();
        for (int i = 0; mode == "busy" && i < 3; i++)
            new Thread(Serve) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        while (Console.ReadLine() is string line)
        {
            if (line == "leak")
                Leak();
            Console.WriteLine("done");
        }
        Changed?.GetInvocationList();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void FillStatics()
    {
        for (int i = 0; i < 1000; i++)
            Items.Add(new ByStatic());
        for (int i = 0; i < 200; i++)
        {
            using var subscriber = new Subscriber();
            Changed += subscriber.OnChanged;
            Kept.Add(new EmptyFinalizer());
        }
        for (int i = 0; i < 30; i++)
        {
            using var suppressed = new Suppressed();
            Kept.Add(suppressed);
        }
        Boxed.Value = new ByStructStatic();
        Cache<int>.Value = new ByGenericStatic();
        Cache<string>.Value = new ByGenericStatic();
        Secret = string.Concat("hunter2-", Environment.ProcessId);
        Kept.Add(new long[50_000]);
        Kept.Add(GC.AllocateArray<short>(5_000, pinned: true));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Leak()
    {
        for (int i = 0; i < 20_000; i++)
        {
            using var subscriber = new Subscriber();
            Changed += subscriber.OnChanged;
        }
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void FillHandles()
    {
        // Server GC has a handle table for each processor, and a thread uses that of its heap.
        for (int i = 0; i < 8; i++)
        {
            var thread = new Thread(() => GCHandle.Alloc(new ByStrongHandle()));
            thread.Start();
            thread.Join();
        }
        _ = new DependentHandle(Items, new ByDependentHandle());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void EmitStatic()
    {
        TypeBuilder builder = AssemblyBuilder
            .DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Emitted")
            .DefineType("Holder.Emitted");
        builder.DefineField("Value", typeof(object), FieldAttributes.Public | FieldAttributes.Static);
        builder.CreateType().GetField("Value")!.SetValue(null, new ByEmittedStatic());
    }

    private static void StartHoldingThread()
    {
        using var started = new ManualResetEventSlim();
        new Thread(() => Hold(started)) { IsBackground = true }.Start();
        started.Wait();
    }

    private static void Hold(ManualResetEventSlim started)
    {
        FillThreadStatics();
        var held = new ByStack();
        started.Set();
        Thread.Sleep(Timeout.Infinite);
        GC.KeepAlive(held);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void FillThreadStatics()
    {
        Local = new ByThreadStatic();
        Cache<int>.Local = new ByGenericThreadStatic();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void LoadPlugin()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Type plugin = context
            .LoadFromAssemblyPath(typeof(Plugin).Assembly.Location)
            .GetType("Holder.Plugin")!;
        plugin.GetMethod(nameof(Plugin.Start))!.Invoke(null, null);
        Kept.Add(context);
    }

    private static void FillFinalizerQueue()
    {
        Drop(() => new Blocker(), 1);
        GC.Collect();
        Blocker.Started.Wait();
        Drop(() => new Queued(), 40);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Drop(Func<object> create, int count)
    {
        for (int i = 0; i < count; i++)
            GC.KeepAlive(create());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void AllocateYoung()
    {
        Drop(() => new Garbage(), 500);
        Old[500] = new ByCard();
    }

    private static void Work()
    {
        for (int i = 0; ; i++)
            Chain = new Node(i % 100 == 0 ? null : Chain);
    }

    /// <summary>Allocates, computes and contends for a lock, with many frames on the stack.</summary>
    private static void Serve()
    {
        for (int request = 0; ; request++)
        {
            var orders = Enumerable
                .Range(request, 50)
                .ToDictionary(id => $"order {id}", id => new int[id % 40]);
            string answer = string.Join(',', orders.OrderBy(Weigh).Select(order => order.Key));
            lock (Old)
                Old[request % 100] = answer;
        }
    }

    private static int Weigh(KeyValuePair<string, int[]> order)
    {
        int weight = 0;
        for (int i = 0; i < 1000; i++)
            weight = (weight * 31) + order.Key[i % order.Key.Length] + order.Value.Length;
        return weight;
    }

    private static void StartCollecting()
    {
        for (int i = 0; i < 1_000_000; i++)
            Chain = new Node(Chain);
        new Thread(() =>
        {
            while (true)
            {
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
                Thread.Sleep(1); // Or no other thread ever runs again.
            }
        })
        {
            IsBackground = true,
        }.Start();
    }
}
