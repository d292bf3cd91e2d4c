namespace Holder;

// One type for each way of being held, so that a count or a root belongs to one of them alone.
public sealed class ByStatic;

public sealed class ByStructStatic;

public sealed class ByGenericStatic;

public sealed class ByThreadStatic;

public sealed class ByGenericThreadStatic;

public sealed class ByCollectibleStatic;

public sealed class ByCollectibleGenericStatic;

public sealed class ByCollectibleThreadStatic;

public sealed class ByEmittedStatic;

public sealed class ByStack;

public sealed class ByStrongHandle;

public sealed class ByDependentHandle;

public sealed class ByCard;

public sealed class Garbage;

public sealed class Node(Node? next)
{
    public Node? Next { get; } = next;
}

public struct Pair
{
    public int Number;
    public ByStructStatic? Value;
}

public static class Cache<T>
{
    public static object? Value;

    [ThreadStatic]
    public static object? Local;
}

/// <summary>Used through a copy of this assembly in a collectible load context.</summary>
public static class Plugin
{
    public static object? Value;

    [ThreadStatic]
    public static object? Local;

    public static void Start()
    {
        Value = new ByCollectibleStatic();
        Cache<long>.Value = new ByCollectibleGenericStatic();
        Local = new ByCollectibleThreadStatic();
    }
}

public sealed class Subscriber : IDisposable
{
    private bool _disposed;

    public void OnChanged(object? sender, EventArgs arguments) =>
        ObjectDisposedException.ThrowIf(_disposed, this);

    public void Dispose() => _disposed = true;
}

#pragma warning disable CA1821 // The empty finalizer is what the tests look for.
public sealed class EmptyFinalizer
{
    ~EmptyFinalizer() { }
}
#pragma warning restore CA1821

public sealed class Suppressed : IDisposable
{
    ~Suppressed() => Console.Error.WriteLine("finalized in spite of GC.SuppressFinalize");

    public void Dispose() => GC.SuppressFinalize(this);
}

public sealed class Queued
{
    ~Queued() => Console.Error.WriteLine("finalized in spite of the blocked finalizer thread");
}

/// <summary>Keeps the finalizer thread busy for good, so that dead objects stay in its queue.</summary>
public sealed class Blocker
{
    public static readonly ManualResetEventSlim Started = new();

    ~Blocker()
    {
        Started.Set();
        Thread.Sleep(Timeout.Infinite);
    }
}
