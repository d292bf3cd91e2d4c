using System.Collections.Concurrent;

namespace Plain;

/// <summary>No leak: ever more orders are in flight, but each step replaces all of them.</summary>
static class RisingTraffic
{
    static readonly ConcurrentDictionary<int, Order> InFlight = new();

    public static void Step(int round)
    {
        InFlight.Clear();
        foreach (var (id, order) in Order.Many(50 + 30 * round).Index())
            InFlight[id] = order;
    }
}
