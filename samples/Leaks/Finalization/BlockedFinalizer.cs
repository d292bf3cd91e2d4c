namespace Devices;

sealed class Port : IDisposable
{
    public static readonly ManualResetEventSlim Drained = new();

    bool _isOpen = true;

    ~Port()
    {
        Drained.Wait();
        _isOpen = false;
    }

    public override string ToString() => _isOpen ? "open" : "closed";

    public void Dispose() => GC.SuppressFinalize(this);
}

sealed class Reading
{
    static int s_outstanding;

    public Reading() => Interlocked.Increment(ref s_outstanding);

    ~Reading() => Interlocked.Decrement(ref s_outstanding);

    public byte[] Data { get; } = new byte[256];
}

/// <summary>One finalizer waits for ever, so no finalizable object is freed after it.</summary>
sealed class BlockedFinalizer : Sample
{
    public override void WarmUp()
    {
        UsePort();
        GC.Collect();
        Step();
    }

    protected override void Operate(int id) => new Reading().Data[0] = (byte)id;

    protected override void EndStep()
    {
        if (IsFixed)
            CollectAndFinalize();
        else
            GC.Collect();
    }

    // Exit waits for the finalizer thread too.
    public override void Dispose() => Port.Drained.Set();

    void UsePort()
    {
        var port = new Port();
        if (IsFixed)
            port.Dispose();
    }
}
