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

sealed class Reading : IDisposable
{
    static int s_outstanding;

    public Reading() => Interlocked.Increment(ref s_outstanding);

    ~Reading() => Dispose();

    public byte[] Data { get; } = new byte[256];

    public void Dispose()
    {
        Interlocked.Decrement(ref s_outstanding);
        GC.SuppressFinalize(this);
    }
}

/// <summary>One finalizer waits for ever, so nothing that is left to a finalizer is freed after it.</summary>
sealed class BlockedFinalizer : Sample
{
    public override void WarmUp()
    {
        UsePort();
        GC.Collect();
        Step();
    }

    protected override void Operate(int id)
    {
        var reading = new Reading();
        reading.Data[0] = (byte)id;
        if (IsFixed)
            reading.Dispose();
    }

    protected override void EndStep() => GC.Collect();

    // Exit waits for the finalizer thread too.
    public override void Dispose() => Port.Drained.Set();

    void UsePort()
    {
        var port = new Port();
        if (IsFixed)
            port.Dispose();
    }
}
