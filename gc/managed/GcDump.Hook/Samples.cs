namespace GcDump.Hook;

/// <summary>The snapshots of this process. Only the first and the latest few stay on disk.</summary>
/// <param name="unit">What positions count: "tests" or "ms".</param>
/// <param name="areInterim">Whether only the last is judged, and the others are compared with it.</param>
internal sealed class Samples(string unit, int latestKept, bool areInterim)
{
    private readonly List<string> kept = [];
    private bool hasFailed;

    public void Take(long position)
    {
        if (!Collect("sample", position, $"after-{position}-{unit}.dump", areInterim))
            return;
        kept.Add($"after-{position}-{unit}.dump");
        if (kept.Count <= 1 + latestKept)
            return;
        File.Delete(Path.Combine(Journal.Folder, kept[1]));
        kept.RemoveAt(1);
    }

    /// <summary>Returns whether there is a last snapshot now. It replaces any earlier one.</summary>
    public bool TakeLast(long position) => Collect("last", position, "last.dump", isInterim: false);

    private bool Collect(string keyword, long position, string file, bool isInterim)
    {
        if (hasFailed)
            return false;
        hasFailed = true;
        Recorder.Dump(Path.Combine(Journal.Folder, file), $"after {position} {unit}", isInterim);
        Journal.Write(keyword, $"{position} {file}");
        hasFailed = false;
        return true;
    }
}
