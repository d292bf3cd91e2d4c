namespace Strained;

/// <summary>A heap of small objects that stays the same size while its members are replaced.</summary>
internal static class Cache
{
    private const int PageLength = 1000;
    private const int PageBytes = PageLength * 72;

    private static readonly List<Entry[]> s_pages = [];
    private static readonly List<string[]> s_texts = [];

    public static void GrowTo(int megabytes)
    {
        while (s_pages.Count < megabytes * 1_000_000L / PageBytes)
            s_pages.Add([.. Enumerable.Range(0, PageLength).Select(_ => new Entry())]);
        GC.Collect();
    }

    /// <summary>One array of short strings: the most that a dump has to note for each byte of the heap.</summary>
    public static void AddStrings(int megabytes)
    {
        var texts = new string[megabytes * 1_000_000L / 48];
        for (int index = 0; index < texts.Length; index++)
            texts[index] = (10_000_000 + index / 2).ToString();
        s_texts.Add(texts);
        GC.Collect();
    }

    /// <summary>Parts neighbours all over the heap, which is what following objects pays for.</summary>
    public static void ReplaceSomeAndCollect()
    {
        Replace(s_pages.Count * 10);
        GC.Collect();
    }

    /// <summary>From now on, allocates and collects without a break. Every other full collection compacts.</summary>
    public static void KeepBusy() =>
        new Thread(() =>
        {
            for (int round = 0; ; round++)
            {
                Replace(s_pages.Count);
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: round % 2 == 0);
                Thread.Sleep(10);
            }
        })
        {
            IsBackground = true,
        }.Start();

    private static void Replace(int count)
    {
        for (int index = 0; index < count; index++)
            s_pages[Random.Shared.Next(s_pages.Count)][Random.Shared.Next(PageLength)] = new Entry();
    }

    private sealed record Entry(Entry? Next = null, Guid Key = default, Guid Value = default, long Age = 0);
}
