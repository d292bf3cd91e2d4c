using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

/// <summary>
/// Threads rewire a graph in which each node knows what its neighbours must be, so a lost, stale or
/// half-copied object shows. TORTURE_STEPS and TORTURE_NODES set how much each thread does and keeps.
/// </summary>
static class Torture
{
    static readonly ConditionalWeakTable<Node, Box> Labels = [];

    public static void TheGraphStaysIntact()
    {
        var steps = int.Parse(Environment.GetEnvironmentVariable("TORTURE_STEPS") ?? "300000");
        var nodes = int.Parse(Environment.GetEnvironmentVariable("TORTURE_NODES") ?? "40000");
        Task.WaitAll(
            Enumerable
                .Range(1, 3)
                .Select(seed =>
                    Task.Factory.StartNew(
                        () => new Mutator(seed, nodes).Run(steps),
                        TaskCreationOptions.LongRunning
                    )
                )
        );
    }

    class Node
    {
        readonly int id;
        readonly byte[] payload;
        (int Id, Node? Target)[] edges = new (int, Node?)[2];

        public Node(int id, int size)
        {
            this.id = id;
            payload = new byte[size];
            That(!payload.AsSpan().ContainsAnyExcept((byte)0));
            payload.AsSpan().Fill((byte)id);
        }

        public int Id => id;
        public byte[] Payload => payload;
        public object? Plugin { get; set; }

        public Node? Exchange(int edge, Node? target)
        {
            var old = edges[edge].Target;
            edges[edge] = (target?.id ?? 0, target);
            return old;
        }

        public void RenewEdges() => edges = [.. edges];

        public void Verify()
        {
            That(!payload.AsSpan().ContainsAnyExcept((byte)id));
            foreach (var (expected, target) in edges)
                Equal(expected, target?.id ?? 0);
            That(Plugin?.GetType().Name is null or "Plugin" or "Plugin[]");
            That(!Labels.TryGetValue(this, out var label) || label.Value == id);
        }
    }

    sealed class FinalizableNode(int id) : Node(id, 8)
    {
        ~FinalizableNode() => Verify();
    }

    sealed class Mutator(int seed, int count)
    {
        readonly Random random = new(seed);
        readonly Node[] nodes = [.. Enumerable.Range(1, count).Select(id => new Node(id, 8))];
        readonly Queue<(GCHandle Handle, nint Address)> pins = new();
        readonly WeakReference<Node>?[] weak = new WeakReference<Node>[500];

        ref Node Any => ref nodes[random.Next(nodes.Length)];

        public void Run(int steps)
        {
            for (var step = 1; step <= steps; step++)
            {
                // This interior pointer is held across the allocations.
                ref var place = ref Any;
                var node = Create(nodes.Length + step);
                place.Exchange(0, null)?.Verify();
                place.Exchange(1, null);
                place = node;
                Any.Exchange(random.Next(2), node);
                // Moves what may be the only reference between old objects, behind a marker's back.
                Any.Exchange(0, Any.Exchange(1, null));
                Any.Verify();
                DoSomethingRare(node);
            }
            Array.ForEach(nodes, node => node.Verify());
        }

        Node Create(int id) =>
            random.Next(10_000) switch
            {
                0 => new Node(id, random.Next(80_000, 300_000)),
                < 50 => new Node(id, random.Next(9000)),
                < 150 => new FinalizableNode(id),
                _ => new Node(id, random.Next(64)),
            };

        void DoSomethingRare(Node node)
        {
            switch (random.Next(100_000))
            {
                case 0:
                    GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
                    GC.Collect(
                        random.Next(3),
                        GCCollectionMode.Forced,
                        true,
                        compacting: random.Next(2) == 0
                    );
                    break;
                case < 4:
                    GC.Collect(2, GCCollectionMode.Forced, blocking: false);
                    break;
                case < 10:
                    var type = Lifetimes.EmitCollectibleType();
                    node.Plugin =
                        node.Id % 2 == 0
                            ? Activator.CreateInstance(type)
                            : Array.CreateInstance(type, 12_000);
                    break;
                case < 100:
                    Pin(Any.Payload);
                    break;
                case < 300:
                    lock (node)
                        Labels.Add(node, new Box(node.Id));
                    break;
                case < 1000:
                    ref var slot = ref weak[random.Next(weak.Length)];
                    if (slot?.TryGetTarget(out var revived) == true)
                        Any.Exchange(1, revived);
                    slot = new(Any, trackResurrection: node.Id % 2 == 0);
                    break;
                case < 5000:
                    Any.RenewEdges();
                    break;
            }
        }

        void Pin(byte[] payload)
        {
            var handle = GCHandle.Alloc(payload, GCHandleType.Pinned);
            pins.Enqueue((handle, handle.AddrOfPinnedObject()));
            if (pins.Count < 8)
                return;
            var (oldest, address) = pins.Dequeue();
            Equal(address, oldest.AddrOfPinnedObject());
            oldest.Free();
        }
    }
}
