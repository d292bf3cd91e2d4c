using System.Diagnostics.Tracing;

namespace GcDump.Hook;

/// <summary>Follows xUnit 2.8.1 and later under any runner. Listeners are called on the test's thread.</summary>
internal sealed class XunitEvents : EventListener
{
    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "xUnit.TestEventSource")
            EnableEvents(source, EventLevel.Informational);
    }

    protected override void OnEventWritten(EventWrittenEventArgs written) =>
        Journal.Guard(() =>
        {
            if (written.EventName == "TestStart")
                TestRun.TestStarting(written.Payload[0] as string ?? "");
            else if (written.EventName == "TestAssemblyStop") // v3, before it disposes assembly fixtures.
                TestRun.End();
        });
}
