using System.Diagnostics.Tracing;

namespace Plain;

/// <summary>Each order gets a counter, which its event source keeps until it is disposed.</summary>
static class CounterPerUse
{
    static readonly EventSource Source = new("Plain");

    public static void Step(int round)
    {
        foreach (var order in Order.Many(1000))
            _ = new PollingCounter("size", Source, order.Size);
    }
}
