using System.Reflection;

namespace GcDump.Hook;

/// <summary>
/// Follows VSTest's host through the events that it raises for data collectors; registering a real collector
/// would take over the user's run settings. They give the end of the run, before VSTest kills a host that is
/// slow to exit, and the tests of frameworks that give no signal of their own.
/// </summary>
internal static class VsTestSession
{
    private const string Logger =
        "Microsoft.VisualStudio.TestPlatform.Common.Logging.TestSessionMessageLogger";
    private const string Publisher =
        "Microsoft.VisualStudio.TestPlatform.CrossPlatEngine.EventHandlers.TestCaseEventsHandler";
    private const string PublisherField = "_testCaseEventsHandler";

    private static Assembly? common;
    private static object? manager;
    private static int isBusyOrDone;

    /// <summary>An adapter loads assemblies before its first test, and that is the chance to find its run.</summary>
    public static void OnAssemblyLoaded(Assembly assembly)
    {
        if (assembly.GetName().Name == "Microsoft.VisualStudio.TestPlatform.Common")
            common = assembly;
        else if (common != null && Interlocked.Exchange(ref isBusyOrDone, 1) == 0 && !Subscribe(common))
            isBusyOrDone = 0;
    }

    private static bool Subscribe(Assembly common)
    {
        // The execution manager can only be reached while it loads adapters and listens to their messages.
        manager ??= (common.GetType(Logger)?.Static("s_instance").Get("TestRunMessage") as Delegate)
            ?.GetInvocationList()
            .Select(handler => handler.Target)
            .FirstOrDefault(target => target?.GetType().Name == "ExecutionManager");
        object? run = manager.Get("_activeTestRun");
        if (run.Get("FrameworkHandle") is not object recorder)
            return false;
        if (recorder.GetType().Assembly.GetType(Publisher) is not Type publisherType)
            return true;

        object publisher = recorder.Get(PublisherField) ?? Activator.CreateInstance(publisherType);
        recorder.Set(PublisherField, publisher);
        run!.Set(PublisherField, publisher);
        publisher.Subscribe("TestCaseStart", OnTestCaseStart);
        publisher.Subscribe("SessionEnd", OnSessionEnd);
        return true;
    }

    private static void OnTestCaseStart(object? sender, object? arguments) =>
        Journal.Guard(() =>
            TestRun.TestReported($"{arguments.Get("TestElement").Get("FullyQualifiedName")}")
        );

    private static void OnSessionEnd(object? sender, object? arguments) => Journal.Guard(TestRun.End);
}
