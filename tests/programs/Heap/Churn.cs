using System.Diagnostics;

namespace Heap;

/// <summary>Work that is all allocation and collection: small trees, of which one in eight lives for a while.</summary>
internal static class Churn
{
    private const int Depth = 5;
    private const int ObjectsPerTree = (1 << Depth) - 1;

    private static readonly Category?[] s_survivors = new Category?[20_000];

    public static TimeSpan Run(int millions)
    {
        var random = new Random(1);
        long start = Stopwatch.GetTimestamp();
        for (long trees = millions * 1_000_000L / ObjectsPerTree; trees > 0; trees--)
            s_survivors[trees % 8 == 0 ? random.Next(s_survivors.Length) : 0] = Tree(Depth);
        return Stopwatch.GetElapsedTime(start);
    }

    private static Category? Tree(int depth) =>
        depth == 0 ? null : new Category { Left = Tree(depth - 1), Right = Tree(depth - 1) };
}
