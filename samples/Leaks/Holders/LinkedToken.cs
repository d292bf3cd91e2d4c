namespace Jobs;

static class Host
{
    public static readonly CancellationTokenSource Stopping = new();
}

/// <summary>Each job links a source to the host's token, and never disposes it.</summary>
sealed class LinkedToken : Sample
{
    protected override void Operate(int id)
    {
        var linked = CancellationTokenSource.CreateLinkedTokenSource(Host.Stopping.Token);
        linked.Token.ThrowIfCancellationRequested();
        if (IsFixed)
            linked.Dispose();
    }
}
