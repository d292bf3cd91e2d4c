using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;

namespace GcDump;

/// <summary>Runs the gcdump program that belongs to the recorder in this process.</summary>
internal static class Tool
{
    /// <summary>The exit code with which <c>gcdump check</c> reports a leak.</summary>
    public const int FoundLeak = 1;

    public const string RecorderVariable = "DOTNET_GCPath";
    public const string RecorderName = "libgcdump_gc.so";

    /// <summary>Lists of "PATH={ID};". The runtime reads the first that is set.</summary>
    public static readonly string[] ProfilersVariables =
    [
        "CORECLR_NOTIFICATION_PROFILERS_ARM64",
        "CORECLR_NOTIFICATION_PROFILERS_64",
        "CORECLR_NOTIFICATION_PROFILERS",
    ];

    /// <summary>How long timers and queued work get to let go of an object before it counts as leaked.</summary>
    public static readonly TimeSpan Grace = TimeSpan.FromSeconds(1);

    public static int ProcessId => getpid();

    /// <summary>A single-file application has started over without the first variable, and has it as a profiler.</summary>
    public static readonly string Recorder = Environment.GetEnvironmentVariable(RecorderVariable)
        ?? string.Concat(Array.ConvertAll(ProfilersVariables, Environment.GetEnvironmentVariable)).Split('=')[
            0
        ];

    public static bool HasRecorder => Path.GetFileName(Recorder) == RecorderName;

    /// <summary>Dumps this process, after collecting garbage and letting finalizers run for a limited time.</summary>
    /// <param name="path">The new file.</param>
    /// <param name="label">What the dump calls itself.</param>
    public static void Collect(string path, string label)
    {
        string[] arguments =
        [
            "collect",
            "-p",
            $"{ProcessId}",
            "-o",
            path,
            "--quiet",
            // A test would rather wait than go without its dump where memory is short.
            "--pause",
            $"--label={label}",
            "--settle",
            "--settle-limit=2",
        ];
        try
        {
            Run(arguments);
        }
        catch (InvalidOperationException)
        {
            // A snapshot can fail for a passing reason, such as a shortage of memory, and would fail a build.
            Run(arguments);
        }
    }

    /// <summary>The report of <c>gcdump check</c> if it finds a leak, otherwise null.</summary>
    public static string? FindLeaks(params string[] arguments) => Run(["check", "--no-policy", .. arguments]);

    private static string? Run(string[] arguments)
    {
        var start = new ProcessStartInfo(FindProgram())
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
            StandardErrorEncoding = Encoding.UTF8,
        };
        // Every runtime that loads the recorder has this property, though .NET Standard 2.0 lacks it.
        var list = (ICollection<string>)typeof(ProcessStartInfo).GetProperty("ArgumentList")!.GetValue(start);
        Array.ForEach(arguments, list.Add);

        using Process process = Process.Start(start);
        using StreamWriter input = process.StandardInput;
        using StreamReader output = process.StandardOutput;
        using StreamReader errors = process.StandardError;
        // Blocking reads, because the caller may be starving the thread pool. A pipe holds the few warnings.
        string report = output.ReadToEnd();
        string problem = errors.ReadToEnd().Trim();
        process.WaitForExit();
        return process.ExitCode switch
        {
            0 => null,
            FoundLeak => report,
            _ => throw new InvalidOperationException(
                problem.Length > 0 ? problem : $"gcdump {arguments[0]} exited with {process.ExitCode}"
            ),
        };
    }

    private static string FindProgram()
    {
        string installed = Path.GetFullPath(
            Path.Combine(Path.GetDirectoryName(Recorder), "../../bin/gcdump")
        );
        return File.Exists(installed) ? installed : "gcdump";
    }

    // Process.GetCurrentProcess would load several assemblies into every process of the command.
    [DllImport("libc")]
    private static extern int getpid();
}
