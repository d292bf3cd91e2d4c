/// <summary>Breaks the heap, for --verify-heap to find.</summary>
static class Overrun
{
    public static unsafe void WritePastAnArray()
    {
        GC.Collect();
        byte[][] arrays = [new byte[16], new byte[16]];
        Escaped = arrays;
        fixed (byte* first = arrays[0])
            new Span<byte>(first, 32).Fill(0x40);
        GC.Collect();
    }
}

/// <summary>Prints what --stats should say: collections of each generation, bytes allocated, and ticks paused.</summary>
static class Figures
{
    public static void Print()
    {
        var kept = Enumerable.Range(0, 10_000).Select(_ => new byte[1000]).ToList();
        Allocate(40 * Megabyte);
        foreach (var generation in new[] { 0, 1, 1, 2 })
            GC.Collect(generation);
        var counts = Enumerable
            .Range(0, 3)
            .Select(gen => GC.CollectionCount(gen) - GC.CollectionCount(gen + 1));
        Console.WriteLine(
            $"[{string.Join(", ", counts)}, {GC.GetTotalAllocatedBytes()}, {GC.GetTotalPauseDuration().Ticks}]"
        );
        GC.KeepAlive(kept);
    }
}
