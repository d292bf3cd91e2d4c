namespace GcDump.Testing;

/// <summary>A dump of this process. Its file stays until <see cref="Dispose"/>.</summary>
public sealed class HeapSnapshot : IDisposable
{
    private const string FolderVariable = "GCDUMP_SNAPSHOT_DIR";
    private const int MaxNameInFile = 60;

    private static int taken;

    internal HeapSnapshot(string name)
    {
        string folder = Environment.GetEnvironmentVariable(FolderVariable) is { Length: > 0 } chosen
            ? Directory.CreateDirectory(chosen).FullName
            : System.IO.Path.GetTempPath();
        string stem = string.Concat(name.Take(MaxNameInFile).Select(c => char.IsLetterOrDigit(c) ? c : '-'));
        Name = name;
        Path = System.IO.Path.Combine(
            folder,
            $"heap-{Tool.ProcessId}-{Interlocked.Increment(ref taken)}-{stem}.dump"
        );
        Tool.Collect(Path, name);
    }

    /// <summary>The name it was taken under, which is also stored in the dump.</summary>
    public string Name { get; }

    /// <summary>The file, for <c>gcdump diff</c> and every other command.</summary>
    public string Path { get; }

    /// <summary>Deletes the file.</summary>
    public void Dispose() => File.Delete(Path);
}
