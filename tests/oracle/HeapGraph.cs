using Microsoft.Diagnostics.Runtime;

namespace Oracle;

/// <summary>Every object and reference that ClrMD finds, and which objects the roots reach.</summary>
internal sealed class HeapGraph
{
    private readonly List<ClrObject> _objects = [];
    private readonly Dictionary<ulong, int> _indexOf;
    private readonly int[] _firstReference;
    private readonly List<int> _targets = [];
    private readonly bool[] _isLive;

    public HeapGraph(ClrHeap heap, IEnumerable<ulong> moreRoots)
    {
        foreach (ClrObject item in heap.EnumerateObjects())
        {
            IsWhole &= item.IsValid;
            if (item.IsValid && !item.IsFree)
                _objects.Add(item);
        }
        _indexOf = new Dictionary<ulong, int>(_objects.Count);
        for (int index = 0; index < _objects.Count; index++)
            _indexOf.Add(_objects[index].Address, index);

        _firstReference = new int[_objects.Count + 1];
        for (int index = 0; index < _objects.Count; index++)
        {
            foreach (ulong address in _objects[index].EnumerateReferenceAddresses())
            {
                if (_indexOf.TryGetValue(address, out int target))
                    _targets.Add(target);
            }
            _firstReference[index + 1] = _targets.Count;
        }

        _isLive = new bool[_objects.Count];
        Search(Roots(heap).Concat(moreRoots));
    }

    /// <summary>False if ClrMD gave up on a part of the heap, as it does at a half-made object.</summary>
    public bool IsWhole { get; } = true;

    public int References => _targets.Count;

    public IEnumerable<TypeTotals> TotalsByType()
    {
        var totals = new Dictionary<ClrType, TypeTotals>(ReferenceEqualityComparer.Instance);
        for (int index = 0; index < _objects.Count; index++)
        {
            ClrType type = _objects[index].Type!;
            if (!totals.TryGetValue(type, out TypeTotals? total))
                totals.Add(type, total = new TypeTotals($"{type.MethodTable:x}", type.Name));
            total.Add(_objects[index].Size, _isLive[index]);
        }
        return totals.Values;
    }

    // Frozen objects are never collected, so they count as live without a root.
    private static IEnumerable<ulong> Roots(ClrHeap heap) =>
        heap.EnumerateRoots()
            .Select(root => root.Object.Address)
            .Concat(
                heap.Segments.Where(segment => segment.Kind == GCSegmentKind.Frozen)
                    .SelectMany(segment => segment.EnumerateObjects())
                    .Select(item => item.Address)
            );

    private void Search(IEnumerable<ulong> roots)
    {
        var queue = new Queue<int>();
        void Reach(int index)
        {
            if (!_isLive[index])
                queue.Enqueue(index);
            _isLive[index] = true;
        }

        foreach (ulong address in roots)
        {
            if (_indexOf.TryGetValue(address, out int index))
                Reach(index);
        }
        while (queue.TryDequeue(out int source))
        {
            for (
                int reference = _firstReference[source];
                reference < _firstReference[source + 1];
                reference++
            )
                Reach(_targets[reference]);
        }
    }
}

internal sealed record TypeTotals(string MethodTable, string? Name)
{
    public long Count { get; private set; }
    public ulong Bytes { get; private set; }
    public long LiveCount { get; private set; }
    public ulong LiveBytes { get; private set; }

    public void Add(ulong size, bool isLive)
    {
        Count++;
        Bytes += size;
        LiveCount += isLive ? 1 : 0;
        LiveBytes += isLive ? size : 0;
    }
}
