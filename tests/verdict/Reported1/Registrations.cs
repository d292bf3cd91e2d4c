using System.ComponentModel;
using System.Threading.RateLimiting;

namespace Reported1;

/// <summary>A cached property descriptor keeps every component whose changes it was asked to report.</summary>
public sealed class DescriptorValueChanged(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 250; i++)
            ShowInvoiceLine(new InvoiceLine { Title = $"Line {i}" });
    }

    private void ShowInvoiceLine(InvoiceLine line)
    {
        var label = new BoundLabel();
        var title = TypeDescriptor.GetProperties(line)[nameof(InvoiceLine.Title)]!;
        title.AddValueChanged(line, label.Refresh);
        title.SetValue(line, line.Title + " (paid)");
        if (repaired)
            title.RemoveValueChanged(line, label.Refresh);
    }
}

public sealed class InvoiceLine
{
    public string Title { get; set; } = "";
}

public sealed class BoundLabel
{
    private float[] _glyphPositions = [];

    public void Refresh(object? line, EventArgs e) =>
        _glyphPositions = new float[((InvoiceLine)line!).Title.Length * 8];
}

/// <summary>A limiter that never reports idleness is never dropped from its partitioned parent.</summary>
public sealed class LimiterNeverIdle : ICase
{
    private readonly PartitionedRateLimiter<string> _perClient = PartitionedRateLimiter.Create<
        string,
        string
    >(client => RateLimitPartition.Get(client, key => new RemoteWindowLimiter(key)));

    private int _clients;

    public void Step()
    {
        for (var i = 0; i < 800; i++)
            Admit($"client-{_clients++}");
    }

    private void Admit(string client) => _perClient.AttemptAcquire(client).Dispose();
}

public sealed class RemoteWindowLimiter(string client) : RateLimiter
{
    public string CounterKey { get; } = $"rate-limit:window:{client}";

    public override TimeSpan? IdleDuration => TimeSpan.Zero;

    public override RateLimiterStatistics? GetStatistics() => null;

    protected override RateLimitLease AttemptAcquireCore(int permitCount) => new Granted();

    protected override ValueTask<RateLimitLease> AcquireAsyncCore(
        int permitCount,
        CancellationToken cancellationToken
    ) => new(new Granted());

    private sealed class Granted : RateLimitLease
    {
        public override bool IsAcquired => true;

        public override IEnumerable<string> MetadataNames => [];

        public override bool TryGetMetadata(string metadataName, out object? metadata)
        {
            metadata = null;
            return false;
        }
    }
}
