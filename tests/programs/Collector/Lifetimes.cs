using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
using System.Runtime.InteropServices;

static class Lifetimes
{
    static readonly ConcurrentQueue<string> Finalized = new();

    public static void AFinalizableObjectNeedsTwoCollections()
    {
        var (shortWeak, longWeak) = Apart(() =>
        {
            var target = new Finalizable("a");
            return (new WeakReference(target), new WeakReference(target, trackResurrection: true));
        });
        Equal("a", FinalizedByCollection());
        That(!shortWeak.IsAlive && longWeak.IsAlive);
        Equal("", FinalizedByCollection());
        That(!longWeak.IsAlive);
    }

    public static void ASuppressedObjectNeedsOne()
    {
        var weak = Apart(() =>
        {
            var target = new Finalizable("a");
            GC.SuppressFinalize(target);
            return new WeakReference(target, trackResurrection: true);
        });
        Equal("", FinalizedByCollection());
        That(!weak.IsAlive);
    }

    public static void RegisteringAgainUndoesSuppression()
    {
        Apart(() =>
        {
            var target = new Finalizable("a");
            GC.SuppressFinalize(target);
            GC.ReRegisterForFinalize(target);
        });
        Equal("a", FinalizedByCollection());
    }

    public static void AResurrectedObjectCanBeFinalizedAgain()
    {
        Apart(() => GC.KeepAlive(new Finalizable("a", self => Escaped = self)));
        Equal("a", FinalizedByCollection());
        Equal("", FinalizedByCollection());
        Apart(() => GC.ReRegisterForFinalize(Interlocked.Exchange(ref Escaped, null)!));
        Equal("a", FinalizedByCollection());
        Escaped = null;
        Equal("", FinalizedByCollection());
    }

    public static void CriticalFinalizersRunLast()
    {
        Apart(() => GC.KeepAlive(new object[] { new Critical(), new Finalizable("a"), new Critical() }));
        Equal("a critical critical", FinalizedByCollection());
    }

    public static void DependentValuesLiveAsLongAsTheirKeys()
    {
        var table = new ConditionalWeakTable<object, Box>();
        var root = MakeOld(new Box());
        var (last, ofLiteral) = Apart(() =>
        {
            var chain = Enumerable.Range(0, 100).Select(value => new Box(value)).ToArray();
            for (var link = chain.Length - 1; link > 0; link--)
                table.Add(chain[link - 1], chain[link]);
            root.Other = chain[^1].Other = chain[0];
            return (
                new WeakReference(chain[^1]),
                new WeakReference(table.GetValue("frozen", _ => new Box()))
            );
        });
        GC.Collect(0);
        Compact();
        That(last.IsAlive);
        root.Other = null;
        GC.Collect();
        That(!last.IsAlive && ofLiteral.IsAlive);
        GC.KeepAlive(table);
    }

    public static void AnOldHandleTakesAYoungTarget()
    {
        var handle = GCHandle.Alloc(MakeOld(new Box()));
        GC.Collect();
        Apart(() => handle.Target = new Box(3));
        GC.Collect(0);
        Allocate(Megabyte);
        Equal(3, ((Box)handle.Target!).Value);
        handle.Free();
    }

    public static void AComReferenceKeepsItsObject()
    {
        var wrappers = new PlainWrappers();
        var (unknown, weak) = Apart(() =>
        {
            var box = new Box();
            return (wrappers.GetOrCreateComInterfaceForObject(box, default), new WeakReference(box));
        });
        CollectAndFinalize();
        That(weak.IsAlive);
        Marshal.Release(unknown);
        CollectAndFinalize();
        That(!weak.IsAlive);
    }

    public static void ACollectibleTypeLivesAsLongAsAnInstance()
    {
        foreach (var length in new[] { 0, 20_000 })
        {
            var holder = new Box();
            var weak = Apart(() =>
            {
                var type = EmitCollectibleType();
                type.GetField("Number")!.SetValue(null, 11);
                type.GetField("Reference")!.SetValue(null, new Box(12));
                holder.Other =
                    length == 0 ? Activator.CreateInstance(type) : Array.CreateInstance(type, length);
                return new WeakReference(type, trackResurrection: true);
            });
            for (var round = 0; round < 6; round++)
            {
                GC.Collect(round % 3, GCCollectionMode.Forced, blocking: true, compacting: true);
                GC.WaitForPendingFinalizers();
                Allocate(Megabyte);
            }
            Apart(() =>
            {
                var type = (Type)weak.Target!;
                Equal(11, type.GetField("Number")!.GetValue(null));
                Equal(12, ((Box)type.GetField("Reference")!.GetValue(null)!).Value);
            });
            holder.Other = null;
            for (var round = 0; round < 10 && weak.IsAlive; round++)
                CollectAndFinalize();
            That(!weak.IsAlive);
        }
    }

    internal static Type EmitCollectibleType()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(
            new("Plugin"),
            AssemblyBuilderAccess.RunAndCollect
        );
        var type = assembly.DefineDynamicModule("Plugin").DefineType("Plugin", TypeAttributes.Public);
        type.DefineField("Number", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
        type.DefineField("Reference", typeof(object), FieldAttributes.Public | FieldAttributes.Static);
        return type.CreateType();
    }

    static string FinalizedByCollection()
    {
        CollectAndFinalize();
        var names = string.Join(' ', Finalized);
        Finalized.Clear();
        return names;
    }

    sealed class Finalizable(string name, Action<Finalizable>? onFinalize = null)
    {
        ~Finalizable()
        {
            Finalized.Enqueue(name);
            onFinalize?.Invoke(this);
        }
    }

    sealed class Critical : CriticalFinalizerObject
    {
        ~Critical() => Finalized.Enqueue("critical");
    }

    sealed unsafe class PlainWrappers : ComWrappers
    {
        protected override ComInterfaceEntry* ComputeVtables(
            object _,
            CreateComInterfaceFlags __,
            out int count
        )
        {
            count = 0;
            return null;
        }

        protected override object? CreateObject(nint _, CreateObjectFlags __) => null;

        protected override void ReleaseObjects(System.Collections.IEnumerable _) { }
    }
}
