using System.Runtime.InteropServices;

namespace GcDump.Hook;

/// <summary>Starts a tool of the SDK over, with settings that its runtime reads only at the start.</summary>
internal static class Restart
{
    private const string HooksVariable = "DOTNET_STARTUP_HOOKS";
    private const string DelaySetting = "TC_CallCountingDelayMs";

    /// <summary>In hexadecimal, and odd enough to be known for ours: 10,001 ms.</summary>
    private const string RunnersDelay = "2711";

    /// <summary>
    /// For a build server. Turning those off would slow every build, and hiding the variables from the SDK would
    /// hide them from test hosts too. A node still passes them on, because each build sends it an environment.
    /// </summary>
    public static void WithoutRecorder()
    {
        string thisHook = typeof(Restart).Assembly.Location;
        var otherHooks = (Environment.GetEnvironmentVariable(HooksVariable) ?? "")
            .Split(':')
            .Where(hook => hook != thisHook);
        setenv(HooksVariable, string.Join(":", otherHooks), overwrite: 1);
        unsetenv(Tool.RecorderVariable);
        foreach (string variable in Tool.ProfilersVariables)
        {
            if (Environment.GetEnvironmentVariable(variable) is { } list && list.Contains(Tool.RecorderName))
                setenv(variable, list.Substring(list.IndexOf(';') + 1), overwrite: 1);
        }
        unsetenv(Journal.FolderVariable);
        Execute();
    }

    /// <summary>
    /// For vstest.console, which would spend its wait for the last dump optimizing code that it is about to throw
    /// away. Returns once that is put off, or if the user has chosen a delay. Test hosts keep their own.
    /// </summary>
    public static void WithLateOptimization()
    {
        const string Variable = "DOTNET_" + DelaySetting;
        string? delay = Environment.GetEnvironmentVariable(Variable);
        if (delay == RunnersDelay)
            Environment.SetEnvironmentVariable(Variable, null);
        if ((delay ?? Environment.GetEnvironmentVariable("COMPlus_" + DelaySetting)) != null)
            return;
        setenv(Variable, RunnersDelay, overwrite: 1);
        Execute();
    }

    private static void Execute()
    {
        // The new runtime has the same process id, and would find its diagnostics endpoints taken.
        foreach (string endpoint in new[] { "dotnet-diagnostic", "clr-debug-pipe" })
            Array.ForEach(
                Directory.GetFiles(Path.GetTempPath(), $"{endpoint}-{Tool.ProcessId}-*"),
                File.Delete
            );

        // The text ends with a separator, so the last piece is the place for execv's terminator.
        string?[] arguments = File.ReadAllText("/proc/self/cmdline").Split('\0');
        arguments[arguments.Length - 1] = null;
        execv(realpath("/proc/self/exe", IntPtr.Zero), arguments);
    }

    [DllImport("libc")]
    private static extern int setenv(string name, string value, int overwrite);

    [DllImport("libc")]
    private static extern int unsetenv(string name);

    [DllImport("libc")]
    private static extern IntPtr realpath(string path, IntPtr resolved);

    [DllImport("libc")]
    private static extern int execv(IntPtr path, string?[] arguments);
}
