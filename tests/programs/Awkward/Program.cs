// Holds one of everything that is hard to name.
using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Awkward;

static class Program
{
    static readonly List<object?> Kept = [];

    static void Main()
    {
        KeepTypes();
        KeepStatics();
        KeepDelegates();
        KeepValues();
        KeepFinalizable();
        KeepLoadedTypes();
        AllocateInLoop();
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
            Console.WriteLine("done");
    }

    static unsafe void KeepTypes()
    {
        var mixed = new Mixed { First = new Mark<byte>(), Pair = new("key", new Mark<short>()) };
        var embedding = new Embedding { Inherited = mixed };
        embedding.Inline[2] = new Mark<Three>();
        var sparse = new object[1000];
        sparse[900] = new Mark<float>();
        var grid = new Mixed[2, 3];
        grid[1, 1].Pair = new("key", new Mark<double>());
        Kept.AddRange([embedding, sparse, grid, new Outer<int>.Middle.Inner<string[]>(), new Größe()]);
        Kept.AddRange([
            new Recursive(),
            new int*[1],
            new delegate* <void>[1],
            new int?[1][],
            DayOfWeek.Monday,
        ]);
        Kept.Add(Array.CreateInstance(typeof(Größe), [1], [5]));

        Type nested = typeof(Größe);
        for (int depth = 1; depth <= 300; depth++)
        {
            nested = typeof(Nest<>).MakeGenericType(nested);
            if (depth % 100 == 0)
                Kept.Add(Activator.CreateInstance(typeof(List<>).MakeGenericType(nested)));
        }
    }

    static void KeepStatics()
    {
        Cache<int>.Value = new Mark<int>();
        Cache<string>.Value = new Mark<string>();
        Cache<Mixed>.PerThread = new Mark<Mixed>();
        Statics.Struct.First = new Mark<bool>();
        Statics.Table.Add(Statics.Frozen, new Mark<object>());
        using var started = new ManualResetEventSlim();
        var thread = new Thread(() =>
        {
            Statics.PerThread = new Mark<Thread>();
            started.Set();
            Thread.Sleep(Timeout.Infinite);
        })
        {
            IsBackground = true,
        };
        thread.Start();
        started.Wait();
    }

    static void KeepDelegates()
    {
        Publisher.Posted += new Subscriber().OnPosted;
        Publisher.Posted += new Subscriber().OnPosted;
        Subscriber late = new LateSubscriber();
        var emitted = new DynamicMethod("Emitted", null, null);
        emitted.GetILGenerator().Emit(OpCodes.Ret);
        Kept.Add(new Publisher());
        Kept.Add(
            new Action[]
            {
                late.OnVirtual,
                late.OnGeneric<string>,
                Subscriber.OnStatic,
                new StructSubscriber().OnBoxed,
                () => Kept.Add(late),
                Console.Clear,
                emitted.CreateDelegate<Action>(),
            }
        );
    }

    static void KeepValues()
    {
        var dictionary = Enumerable.Range(0, 10).ToDictionary(key => key, _ => new Größe());
        dictionary.Remove(3);
        Kept.AddRange([dictionary, new ConcurrentDictionary<int, Größe>(dictionary), new Queue<Größe>()]);
        Kept.AddRange([new Resource(true), new Resource(false), new Session { IsDisposed = true }]);
        Kept.AddRange([new string('q', 777), new string('q', 777), new string('r', 777)]);
    }

    static void KeepFinalizable()
    {
        var types = typeof(Program).Assembly.GetTypes();
        foreach (var type in types.Where(type => type.Namespace is "Awkward.Idle" or "Awkward.Working"))
            Kept.Add(
                Activator.CreateInstance(type.IsGenericType ? type.MakeGenericType(typeof(string)) : type)
            );
        Kept.OfType<Idle.Overrides>().Single().Dispose();
        Abandon();
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    // Finalizers have native code once they have run.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon() => GC.KeepAlive(new object[] { new Idle.Empty(), new Idle.Generic<string>() });

    static void KeepLoadedTypes()
    {
        using var image = File.OpenRead(typeof(Program).Assembly.Location);
        var copy = new AssemblyLoadContext("plugin", isCollectible: true).LoadFromStream(image);
        Kept.Add(copy.CreateInstance(typeof(Plugin).FullName!));
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run);
        var builder = assembly
            .DefineDynamicModule("Emitted")
            .DefineType("Made.AtRunTime", TypeAttributes.Public);
        builder.DefineField("Payload", typeof(object), FieldAttributes.Public);
        Kept.Add(Activator.CreateInstance(builder.CreateType()));
    }

    // The loop gives the first version of its code patchpoints, which change the layout of its debug info.
    static void AllocateInLoop()
    {
        for (var index = 0; index < 2; index++)
        {
            Keep(new Größe[20_000 + Line()]);
            Keep(Allocate());
        }
        AllocateInSequence();
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static Session[] Allocate()
    {
        Kept.Add(null);
        var sessions = new Session[20_000 + Line()];
        Kept.Add(null);
        return sessions;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AllocateInSequence()
    {
        Keep("before");
        var resources = new Resource[20_000 + Line()];
        Keep("after");
        Keep(resources);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(object item) => Kept.Add(item);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Line([CallerLineNumber] int line = 0) => line;
}
