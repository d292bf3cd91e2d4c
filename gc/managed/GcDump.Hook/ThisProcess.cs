namespace GcDump.Hook;

internal enum Role
{
    /// <summary>A tool of the SDK, or a program that a test started.</summary>
    Bystander,

    /// <summary>May outlive the command: an MSBuild node or a compiler server.</summary>
    BuildServer,

    /// <summary><c>dotnet test</c> or vstest.console, which start test hosts.</summary>
    TestRunner,
    TestHost,
    Program,
}

/// <summary>Works out what this process is, before any of its own code has run.</summary>
internal static class ThisProcess
{
    private const string TestsOnlyVariable = "GCDUMP_CHECK_TESTS_ONLY";

    private static readonly string[] Arguments = Environment.GetCommandLineArgs();
    private static readonly string Entry = Path.GetFileNameWithoutExtension(Arguments[0]);

    /// <summary>The program's name; for VSTest's host, that of the test project.</summary>
    public static string Name()
    {
        const string Suffix = ".deps.json";
        string manifest = Path.GetFileName(Manifest);
        return Entry == "testhost" && manifest.EndsWith(Suffix) ? manifest.Replace(Suffix, "") : Entry;
    }

    /// <summary>"NAME VERSION" for each of the packages that the program has.</summary>
    public static IEnumerable<string> VersionsOf(string[] packages)
    {
        string manifest = File.Exists(Manifest) ? File.ReadAllText(Manifest) : "";
        foreach (string package in packages)
        {
            int start = manifest.IndexOf($"\"{package}/", StringComparison.Ordinal) + 1;
            if (start > 0)
                yield return manifest
                    .Substring(start, manifest.IndexOf('"', start) - start)
                    .Replace('/', ' ');
        }
    }

    /// <summary>The deps file, which lies beside the assemblies of the program, or of VSTest's test project.</summary>
    public static string Manifest => RuntimeProperty("APP_CONTEXT_DEPS_FILES").Split(';')[0];

    public static bool IsVsTestHost => Entry == "testhost";

    public static bool IsVsTestConsole => Entry == "vstest.console";

    public static bool Uses(string assembly) =>
        RuntimeProperty("TRUSTED_PLATFORM_ASSEMBLIES").Contains($"/{assembly}.dll");

    public static Role Role()
    {
        if (IsVsTestHost)
            return Hook.Role.TestHost;
        if (
            Entry is "VBCSCompiler" or "rzc"
            || (Entry is "MSBuild" or "dotnet" && Arguments.Any(IsNodeOption))
        )
            return Hook.Role.BuildServer;
        if (IsVsTestConsole || (Entry == "dotnet" && Arguments.Skip(1).FirstOrDefault() == "test"))
            return Hook.Role.TestRunner;
        if (IsPartOfSdk())
            return Hook.Role.Bystander;
        if (Uses("Microsoft.Testing.Platform") || Uses("xunit.v3.core") || Uses("nunitlite"))
            return Hook.Role.TestHost;
        return Environment.GetEnvironmentVariable(TestsOnlyVariable) is null
            ? Hook.Role.Program
            : Hook.Role.Bystander;
    }

    public static void ExcludeProgramsItStarts() =>
        Environment.SetEnvironmentVariable(TestsOnlyVariable, "1");

    /// <summary>Exit handlers run on the finalizer's thread, so from now on no finalizer can be waited for.</summary>
    public static bool IsExiting { get; private set; }

    public static void AtExit(Action action) =>
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            IsExiting = true;
            Journal.Guard(action);
        };

    /// <summary>
    /// Call it on the main thread. When Main returns, the runtime reports that thread dead and waits for the
    /// foreground threads, with finalizers still running. It signals nothing, hence the polling.
    /// </summary>
    public static void AfterMain(Action action)
    {
        const int PollMs = 20;
        // On a runtime that behaved otherwise, the process would never end.
        if (Environment.Version.Major != 10)
            return;
        Thread main = Thread.CurrentThread;
        new Thread(() =>
        {
            while (main.IsAlive && !main.IsBackground)
                Thread.Sleep(PollMs);
            Journal.Guard(action);
        })
        {
            Name = "gcdump check",
        }.Start();
    }

    private static bool IsNodeOption(string argument) =>
        argument.TrimStart('-', '/').StartsWith("nodemode:", StringComparison.OrdinalIgnoreCase);

    private static bool IsPartOfSdk()
    {
        for (var folder = new DirectoryInfo(AppContext.BaseDirectory); folder != null; folder = folder.Parent)
        {
            if (folder.Parent?.Name == "sdk" && File.Exists(Path.Combine(folder.FullName, "dotnet.dll")))
                return true;
        }
        return false;
    }

    private static string RuntimeProperty(string name) => AppContext.GetData(name) as string ?? "";
}
