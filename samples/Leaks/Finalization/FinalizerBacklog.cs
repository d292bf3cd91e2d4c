namespace Storage;

sealed class Lease : IDisposable
{
    /// <summary>Set on exit, which would otherwise wait for the backlog.</summary>
    public static volatile bool IsServerGone;

    ~Lease()
    {
        if (!IsServerGone)
            Thread.Sleep(50); // A round trip to the server, which Dispose sends in a batch.
    }

    public void Dispose() => GC.SuppressFinalize(this);
}

/// <summary>Leases die faster than the one finalizer thread gives them back.</summary>
sealed class FinalizerBacklog : Sample
{
    protected override void Operate(int id)
    {
        var lease = new Lease();
        if (IsFixed)
            lease.Dispose();
    }

    protected override void EndStep() => GC.Collect();

    public override void Dispose() => Lease.IsServerGone = true;
}
