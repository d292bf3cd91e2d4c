using System.Diagnostics.Metrics;

namespace Metering;

/// <summary>Every Meter is listed process-wide until it is disposed, and each request makes one.</summary>
sealed class MeterPerUse : Sample
{
    static readonly Counter<int> s_requests = CreateCounter();

    protected override void Operate(int id) => (IsFixed ? s_requests : CreateCounter()).Add(1);

    static Counter<int> CreateCounter() => new Meter("Shop").CreateCounter<int>("requests");
}
