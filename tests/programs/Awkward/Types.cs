using System.Runtime.CompilerServices;

namespace Awkward;

/// <summary>Something to point at. Each use has its own type argument, so that tests can tell them apart.</summary>
class Mark<T>;

class Outer<TKey>
{
    public class Middle
    {
        public class Inner<TValue>;
    }
}

class Größe;

class Recursive : List<Recursive>;

struct Mixed
{
    public long Before;
    public object First;
    public int Between;
    public KeyValuePair<string, object> Pair;
}

[InlineArray(3)]
struct Three
{
    object _element;
}

class Parent<T>
{
    public T? Inherited;
}

class Embedding : Parent<Mixed>
{
    public (int Number, Mark<long> Mark) Tuple = (7, new());
    public Three Inline;
    public object? Null;
    public object Property { get; } = new Mark<char>();
}

class Publisher
{
    public static event EventHandler? Posted;
    public event Action<int>? Changed;
    public Action<int>? Plain;

    Action? _closed;
    public event Action Closed
    {
        add => _closed += value;
        remove => _closed -= value;
    }
}

class Subscriber
{
    public void OnPosted(object? sender, EventArgs e) { }

    public virtual void OnVirtual() { }

    public void OnGeneric<T>() { }

    public static void OnStatic() { }
}

class LateSubscriber : Subscriber
{
    public override void OnVirtual() { }
}

struct StructSubscriber
{
    public readonly void OnBoxed() { }
}

static class Cache<T>
{
    public static object? Value;

    [ThreadStatic]
    public static object? PerThread;
}

static class Statics
{
    public static readonly object Frozen = new();
    public static Mixed Struct;
    public static readonly ConditionalWeakTable<object, object> Table = [];

    [ThreadStatic]
    public static object? PerThread;
}

/// <summary>Runs in a collectible copy of this assembly.</summary>
public class Plugin
{
    static readonly object Shared = new Mark<Plugin>();

    [ThreadStatic]
    static object? _perThread;

    public Plugin() => _perThread = new[] { Shared };
}

class Resource(bool isDisposed)
{
    readonly bool _disposed = isDisposed;
}

class Session
{
    public bool IsDisposed { get; init; }
}

sealed class Nest<T>;
