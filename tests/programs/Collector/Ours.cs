using System.Runtime;
using System.Runtime.InteropServices;

/// <summary>What the generational engine promises beyond the runtime's documentation.</summary>
static class Ours
{
    public static void FreedMemoryGoesBackToTheSystem()
    {
        var grown = Apart(() =>
        {
            var arrays = Enumerable
                .Range(0, 10_000)
                .Select(index => new byte[index < 50 ? Megabyte : 5000])
                .ToList();
            arrays.ForEach(array => Array.Fill(array, (byte)1));
            return Environment.WorkingSet;
        });
        GC.Collect();
        That(Environment.WorkingSet < grown - 70 * Megabyte);
    }

    public static void ScatteredPinsDoNotHoldTheirRegions()
    {
        var pins = new List<GCHandle>();
        for (var step = 0; step < 400; step++)
        {
            pins.Add(GCHandle.Alloc(new byte[10], GCHandleType.Pinned));
            Allocate(Megabyte / 2);
        }
        GC.Collect(0);
        That(GC.GetGCMemoryInfo().TotalCommittedBytes < 80 * Megabyte);
        pins.ForEach(pin => pin.Free());
    }

    public static void LowLatencyPutsOffFullCollections()
    {
        var usual = GCSettings.LatencyMode;
        GCSettings.LatencyMode = GCLatencyMode.LowLatency;
        var before = GC.CollectionCount(2);
        Allocate(100 * Megabyte, size: Megabyte);
        Equal(GCSettings.IsServerGC, GC.CollectionCount(2) > before);
        GCSettings.LatencyMode = usual;
    }

    public static void OnlyALargeHeapIsMarkedInTheBackground()
    {
        GC.Collect();
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        Equal((2, false), (GC.GetGCMemoryInfo().Generation, GC.GetGCMemoryInfo().Concurrent));

        var boxes = Enumerable.Range(0, 1_000_000).Select(value => new Box(value)).ToArray();
        var weak = Apart(() => new WeakReference(MakeOld(new Box())));
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        That(SpinWait.SpinUntil(() => GC.GetGCMemoryInfo().Generation == 2, TimeSpan.FromMinutes(1)));
        var info = GC.GetGCMemoryInfo();
        Equal(GCSettings.LatencyMode != GCLatencyMode.Batch, info.Concurrent);
        Equal(info.Concurrent, info.PauseDurations[1] > TimeSpan.Zero);
        That(!weak.IsAlive && boxes[^1].Value == boxes.Length - 1);
    }
}

/// <summary>For a process whose GCHeapHardLimit is 64 MiB.</summary>
static class HardLimit
{
    public static void MostOfTheLimitCanBeUsedAndThenAgain()
    {
        Equal(64 * Megabyte, GC.GetGCMemoryInfo().TotalAvailableMemoryBytes);
        foreach (var size in new[] { 200, Megabyte, 30_000, 200 })
            That(Apart(() => Fill(size)) is > 48 * Megabyte and <= 64 * Megabyte);
    }

    public static void TheLimitCanBeRaised()
    {
        Throws<ArgumentOutOfRangeException>(() => GC.TryStartNoGCRegion(70 * Megabyte));
        Throws<OutOfMemoryException>(() => Escaped = new byte[70 * Megabyte]);
        AppContext.SetData("GCHeapHardLimit", 128UL * Megabyte);
        GC.RefreshMemoryLimit();
        Escaped = new byte[70 * Megabyte];
    }

    /// <summary>Keeps every other array, and returns their bytes when memory has run out.</summary>
    static long Fill(int size)
    {
        long bytes = 0;
        object?[]? list = null;
        try
        {
            for (; ; bytes += 40 + 24 + size)
            {
                Escaped = new byte[size];
                list = [list, new byte[size]];
            }
        }
        catch (OutOfMemoryException)
        {
            Escaped = null;
            return bytes;
        }
    }
}

/// <summary>For the zero engine, with the same limit.</summary>
static class Zero
{
    public static void NothingIsCollected()
    {
        var weak = Apart(() => new WeakReference(new Box()));
        Allocate(20 * Megabyte);
        CollectAndFinalize();
        That(weak.IsAlive && GC.CollectionCount(0) == 0 && GC.GetTotalMemory(true) > 20 * Megabyte);
    }

    public static void TheLimitEndsInAnException()
    {
        Throws<OutOfMemoryException>(() => Allocate(64 * Megabyte, size: 8 * Megabyte));
        That(GC.GetTotalAllocatedBytes() is > 56 * Megabyte and < 64 * Megabyte);
    }
}
