namespace GcDump.Hook;

/// <summary>
/// What this process tells <c>gcdump check</c>: a folder of dumps, and a file of lines that
/// analyzer/check/recording.hpp describes.
/// </summary>
internal static class Journal
{
    public const string FolderVariable = "GCDUMP_CHECK_DIR";

    private static readonly object Gate = new();
    private static StreamWriter? lines;

    public static string Folder { get; private set; } = "";

    public static void Open(string kind)
    {
        string name = ThisProcess.Name();
        string parent = Environment.GetEnvironmentVariable(FolderVariable);
        // A process that outlives the check must not bring its folder back.
        if (!Directory.Exists(parent))
            throw new DirectoryNotFoundException(parent);
        Folder = Directory.CreateDirectory(Path.Combine(parent, $"{name}-{Tool.ProcessId}")).FullName;
        lines = new StreamWriter(Path.Combine(Folder, "journal")) { AutoFlush = true };
        Write(kind, name);
        Write("runtime", $"{Environment.Version.Major}");
    }

    public static void Write(string keyword, string text)
    {
        lock (Gate)
            lines?.WriteLine($"{keyword} {Printable(text)}");
    }

    /// <summary>Runs a part of the hook so that no failure reaches the program.</summary>
    public static void Guard(Action action)
    {
        try
        {
            action();
        }
        catch (Exception failure)
        {
            try
            {
                Write("problem", failure.Message);
            }
            catch (IOException)
            {
                // The journal stays without its last snapshot, which the check takes for a failure too.
            }
        }
    }

    // A test's name holds its arguments, which can be any UTF-16 at all.
    private static string Printable(string text)
    {
        char[] letters = text.ToCharArray();
        for (int index = 0; index < letters.Length; index++)
        {
            if (char.IsControl(letters[index]) || char.IsSurrogate(letters[index]))
                letters[index] = ' ';
        }
        return new string(letters);
    }
}
