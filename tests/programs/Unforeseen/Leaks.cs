using System.Diagnostics;

namespace Unforeseen;

internal static class Telemetry
{
    public static readonly DiagnosticListener Requests = new("requests");
}

internal sealed class Auditor : IObserver<KeyValuePair<string, object?>>
{
    public void OnCompleted() { }

    public void OnError(Exception error) { }

    public void OnNext(KeyValuePair<string, object?> value) { }
}

internal sealed record Job(int Number);

internal static class Pricing
{
    private static Func<decimal, decimal> s_price = price => price;

    public static void AddRule(int number)
    {
        Func<decimal, decimal> earlier = s_price;
        s_price = price => earlier(price) + number;
    }
}

internal sealed class Metrics
{
    public static readonly Metrics Instance = new();

    private readonly SortedDictionary<string, Tenant> _tenants = [];

    public void Record(string name, long latency)
    {
        if (!_tenants.TryGetValue(name, out Tenant? tenant))
            _tenants[name] = tenant = new Tenant();
        tenant.Latencies.Add(latency);
    }

    private sealed class Tenant
    {
        public List<long> Latencies { get; } = [];
    }
}
