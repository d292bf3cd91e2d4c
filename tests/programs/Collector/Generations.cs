using System.Runtime;
using System.Runtime.CompilerServices;

static class Generations
{
    public static void SurvivorsClimbOneGenerationAtATime()
    {
        GC.Collect();
        var box = new Box(7);
        Equal(0, GC.GetGeneration(box));
        foreach (var (collected, expected) in new[] { (0, 1), (0, 1), (1, 2), (2, 2) })
        {
            GC.Collect(collected);
            Equal(expected, GC.GetGeneration(box));
        }
        var young = new Box();
        GC.Collect();
        Equal(1, GC.GetGeneration(young));
        Equal(7, box.Value);
    }

    public static void CyclesAreCollected()
    {
        var weak = Apart(() =>
        {
            var first = new Box();
            first.Other = new Box { Other = first };
            return new WeakReference(MakeOld(first));
        });
        GC.Collect(1);
        That(weak.IsAlive);
        GC.Collect();
        That(!weak.IsAlive);
    }

    public static void LargeObjectsStartAt85000BytesWithTheHeader()
    {
        GC.Collect();
        Equal(0, GC.GetGeneration(new byte[84_975]));
        Equal(2, GC.GetGeneration(new byte[84_976]));
        var weak = Apart(() => new WeakReference(new byte[84_976]));
        GC.Collect(1);
        That(weak.IsAlive);
        GC.Collect();
        That(!weak.IsAlive);
    }

    public static void YoungObjectsSurviveThroughCards()
    {
        var box = MakeOld(new Box());
        var array = new object[300_000];
        var structs = MakeOld(new (long, Box?, int, Box?)[1000]);
        var copied = MakeOld(new object[100]);
        Apart(() =>
        {
            box.Other = new Box(1);
            array[299_999] = new Box(2);
            structs[777] = (0, null, 0, new Box(3));
            Array.Copy(new object[] { new Box(4) }, 0, copied, 50, 1);
        });
        foreach (var generation in new[] { 0, 0, 1 })
        {
            GC.Collect(generation);
            Allocate(Megabyte);
            Box[] found = [(Box)box.Other!, (Box)array[299_999], structs[777].Item4!, (Box)copied[50]];
            Equal("1 2 3 4", string.Join(' ', found.Select(young => young.Value)));
        }
    }

    public static void InteriorPointersKeepAndFollowTheirObjects()
    {
        Allocate(100_000);
        ref var small = ref (new long[100])[99];
        ref var large = ref (new long[500_000])[400_000];
        (small, large) = (1, 2);
        for (var round = 0; round < 3; round++)
        {
            GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
            Compact();
            Allocate(8 * Megabyte, size: Megabyte);
            Allocate(Megabyte);
        }
        Equal((1L, 2L), (small, large));
    }

    public static unsafe void PinnedObjectsStay()
    {
        Allocate(100_000);
        var (onStack, byHandle, onHeap) = (new int[9], new int[9], GC.AllocateArray<int>(9, pinned: true));
        using var handle = byHandle.AsMemory().Pin();
        fixed (int* pointer = onStack)
        {
            var before = (AddressOf(onStack), AddressOf(byHandle), AddressOf(onHeap));
            for (var round = 0; round < 3; round++)
                Compact();
            Equal(before, (AddressOf(onStack), AddressOf(byHandle), AddressOf(onHeap)));
        }
        Equal(2, GC.GetGeneration(onHeap));
    }

    public static void Gen2IsCompacted()
    {
        var boxes = MakeOld(Enumerable.Range(0, 400_000).Select(value => new Box(value)).ToArray());
        Compact();
        Compact();
        var before = GC.GetGCMemoryInfo().GenerationInfo[2].SizeAfterBytes;
        for (var index = 0; index < boxes.Length; index++)
            boxes[index] = boxes[index / 10 * 10];
        GC.Collect();
        That(GC.GetGCMemoryInfo().Compacted);
        That(GC.GetGCMemoryInfo().GenerationInfo[2].SizeAfterBytes < before - 8 * Megabyte);
        That(boxes.Index().All(entry => entry.Item.Value == entry.Index / 10 * 10));
    }

    public static void LargeObjectsMoveOnlyOnRequest()
    {
        var arrays = Enumerable.Range(0, 20).Select(_ => new object?[20_000]).ToArray();
        var kept = arrays.MaxBy(AddressOf)!;
        Array.Clear(arrays);
        var before = AddressOf(kept);
        Compact();
        Equal(before, AddressOf(kept));

        kept[19_999] = new Box(5);
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect();
        That(AddressOf(kept) != before);
        Equal(GCLargeObjectHeapCompactionMode.Default, GCSettings.LargeObjectHeapCompactionMode);
        GC.Collect(1);
        Equal(5, ((Box)kept[19_999]!).Value);
    }

    public static void LocksAndHashCodesSurviveMoves()
    {
        var box = new Box();
        var hash = RuntimeHelpers.GetHashCode(box);
        // A lock and a hash code together need a sync block.
        lock (box)
        {
            for (var generation = 0; generation <= 2; generation++)
                GC.Collect(generation, GCCollectionMode.Forced, blocking: true, compacting: true);
            That(Monitor.IsEntered(box));
        }
        Equal(hash, RuntimeHelpers.GetHashCode(box));
    }

    public static void FrozenObjectsAreOutsideTheGenerations()
    {
        var weak = new WeakReference("a literal");
        GC.Collect();
        Equal(int.MaxValue, GC.GetGeneration(weak.Target!));
    }
}
