using System.Runtime.InteropServices;

namespace Native;

static class Arenas
{
    static readonly List<nint> Kept = [];

    /// <summary>The bytes that glibc says are in use, and those that are free.</summary>
    public static string Figures()
    {
        var info = mallinfo2();
        return $"{info.Used + info.MappedBytes} {info.Free}";
    }

    /// <summary>Leaves chunks of every kind, used and free, in several arenas. One outgrows its first heap.</summary>
    public static void Litter()
    {
        Fill(0, 20_000);
        var threads = new[] { 60_000, 10_000, 10_000 }
            .Select((count, index) => new Thread(() => Fill(index + 1, count)))
            .ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static unsafe void Fill(int seed, int count)
    {
        var random = new Random(seed);
        var chunks = new nint[count];
        for (int index = 0; index < count; index++)
        {
            int size = index % 2000 == 0 ? 300_000 : random.Next(1, index % 3 == 0 ? 100 : 4000);
            chunks[index] =
                index % 100 == 1
                    ? (nint)NativeMemory.AlignedAlloc((nuint)size, 256)
                    : Marshal.AllocHGlobal(size);
        }
        var freed = chunks.Where((_, index) => index % 4 == 3).ToArray();
        lock (Kept)
            Kept.AddRange(chunks.Except(freed));
        foreach (nint chunk in freed)
            Marshal.FreeHGlobal(chunk);
    }

    [DllImport("libc")]
    static extern MallocInfo mallinfo2();

    readonly record struct MallocInfo(
        long Arena,
        long FreeChunks,
        long FastChunks,
        long MappedChunks,
        long MappedBytes,
        long Unused,
        long FastBytes,
        long Used,
        long Free,
        long Top
    );
}
