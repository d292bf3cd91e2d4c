using System.Reflection;

namespace GcDump.Hook;

/// <summary>
/// Records a test host: a mark as each test starts, and a dump when all are over. A few dumps on the way show
/// which holders let go of old members.
/// </summary>
internal static class TestRun
{
    private const int FirstSample = 8;

    /// <summary>Those that decide whether tests can be followed.</summary>
    private static readonly string[] Packages =
    [
        "Microsoft.NET.Test.Sdk",
        "MSTest.TestFramework",
        "NUnit",
        "TUnit.Core",
        "xunit.extensibility.core",
        "xunit.v3.extensibility.core",
    ];

    private static readonly object Gate = new();
    private static readonly Samples Samples = new("tests", latestKept: 2, areInterim: true);
    private static XunitEvents? xunitEvents;
    private static bool hasFrameworkSignal;
    private static bool areReportsLate;
    private static long started;
    private static long startedAtEnd;
    private static long nextSample = FirstSample;

    public static void Start()
    {
        Journal.Open("tests");
        Journal.Write("folder", Path.GetDirectoryName(ThisProcess.Manifest) ?? "");
        foreach (string package in ThisProcess.VersionsOf(Packages))
            Journal.Write("package", package);
        ThisProcess.AtExit(End);
        if (!ThisProcess.IsVsTestHost)
            ThisProcess.AfterMain(End);
        if (ThisProcess.Uses("xunit.core") || ThisProcess.Uses("xunit.v3.core"))
            xunitEvents ??= new XunitEvents();
        OnEachAssembly(TestContexts.Watch);
        OnEachAssembly(MarkOlderXunitByTheClock);
        // xUnit v3 runs its tests in a process of their own, and only reports them to VSTest's host.
        if (ThisProcess.IsVsTestHost && !ThisProcess.Uses("xunit.v3.core"))
            OnEachAssembly(VsTestSession.OnAssemblyLoaded);
    }

    /// <summary>The framework is about to run a test on this thread.</summary>
    public static void TestStarting(string name)
    {
        lock (Gate)
        {
            // The runner may have reported this same test first.
            if (!hasFrameworkSignal)
                started = 0;
            hasFrameworkSignal = true;
            Count(name);
            TestMark.Set(started - 1);
        }
    }

    /// <summary>The runner heard of a test, maybe late. It counts only where the framework says nothing.</summary>
    public static void TestReported(string name)
    {
        lock (Gate)
        {
            if (!hasFrameworkSignal)
                Count(name);
        }
    }

    /// <summary>Tests are over, as far as the caller knows. The earliest such moment is the one that counts.</summary>
    public static void End()
    {
        lock (Gate)
        {
            if (started == startedAtEnd)
                return;
            startedAtEnd = started;
            foreach (string name in TestClasses.Names())
                Journal.Write("class", name);
            if (Samples.TakeLast(started) && !Judge.IsSatisfied())
            {
                Thread.Sleep(Tool.Grace);
                Samples.TakeLast(started);
            }
        }
    }

    // Before 2.8.1, xUnit only reports from a queue, and a quick suite is over before its first report is read.
    private static void MarkOlderXunitByTheClock(Assembly assembly)
    {
        if (
            assembly.GetName().Name == "xunit.execution.dotnet"
            && assembly.GetType("Xunit.Sdk.TestEventSource") is null
        )
        {
            areReportsLate = true;
            Marks.SetByTheClock(hasEnded: () => startedAtEnd != 0);
        }
    }

    private static void OnEachAssembly(Action<Assembly> watch) =>
        AppDomain.CurrentDomain.AssemblyLoad += (_, loaded) =>
            Journal.Guard(() => watch(loaded.LoadedAssembly));

    private static void Count(string name)
    {
        long finished = started++;
        if (finished >= nextSample)
        {
            nextSample *= nextSample == FirstSample ? 4 : 8;
            Samples.Take(finished);
        }
        if (!areReportsLate)
            Marks.Set(finished);
        // The arguments of a test may be secrets.
        Journal.Write("test", name.Split('(')[0].TrimEnd());
    }
}
