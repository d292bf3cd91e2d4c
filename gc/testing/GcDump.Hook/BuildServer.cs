using System.Diagnostics;
using System.Runtime.InteropServices;

namespace GcDump.Hook;

internal static class BuildServer
{
    private const string HooksVariable = "DOTNET_STARTUP_HOOKS";

    /// <summary>
    /// Starts this process over without the recorder and this hook. Turning build servers off would slow every
    /// build, and hiding the variables from the SDK would hide them from test hosts too. A node still passes
    /// them on, because each build sends it an environment.
    /// </summary>
    public static void RestartWithoutRecorder()
    {
        string thisHook = typeof(BuildServer).Assembly.Location;
        var otherHooks = (Environment.GetEnvironmentVariable(HooksVariable) ?? "")
            .Split(':')
            .Where(hook => hook != thisHook);
        setenv(HooksVariable, string.Join(":", otherHooks), overwrite: 1);
        unsetenv(Tool.RecorderVariable);
        unsetenv(Journal.FolderVariable);

        // The new runtime has the same process id, and would find its diagnostics endpoints taken.
        foreach (string endpoint in new[] { "dotnet-diagnostic", "clr-debug-pipe" })
            Array.ForEach(
                Directory.GetFiles(Path.GetTempPath(), $"{endpoint}-{Tool.ProcessId}-*"),
                File.Delete
            );

        // The text ends with a separator, so the last piece is the place for execv's terminator.
        string?[] arguments = File.ReadAllText("/proc/self/cmdline").Split('\0');
        arguments[arguments.Length - 1] = null;
        execv(Process.GetCurrentProcess().MainModule.FileName, arguments);
    }

    [DllImport("libc")]
    private static extern int setenv(string name, string value, int overwrite);

    [DllImport("libc")]
    private static extern int unsetenv(string name);

    [DllImport("libc")]
    private static extern int execv(string path, string?[] arguments);
}
