global using static Check;
using System.Runtime.CompilerServices;

static class Check
{
    public const int Megabyte = 1 << 20;

    /// <summary>What is stored here cannot be allocated on the stack.</summary>
    public static object? Escaped;

    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string text = "")
    {
        if (!holds)
            throw new InvalidOperationException($"expected {text}");
    }

    public static void Equal<T>(
        T expected,
        T actual,
        [CallerArgumentExpression(nameof(actual))] string text = ""
    )
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
            throw new InvalidOperationException($"{text} is {actual}, not {expected}");
    }

    public static void Throws<T>(Action action)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T)
        {
            return;
        }
        throw new InvalidOperationException($"expected {typeof(T).Name}");
    }

    /// <summary>Runs code in a frame of its own, so that no stray reference to what it made is left.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Apart<T>(Func<T> make) => make();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Apart(Action action) => action();

    /// <summary>Not inlined, or the compiler would take the answer to be constant.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static unsafe nint AddressOf(object target) => *(nint*)Unsafe.AsPointer(ref target);

    public static void Compact() => GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);

    public static void CollectAndFinalize()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    public static T MakeOld<T>(T target)
        where T : class
    {
        while (GC.GetGeneration(target) < 2)
            GC.Collect();
        return target;
    }

    public static void Allocate(long bytes, int size = 1000)
    {
        for (long done = 0; done < bytes; done += size)
            Escaped = new byte[size];
        Escaped = null;
    }
}

sealed class Box(int value = 0)
{
    public int Value = value;
    public object? Other;
}
