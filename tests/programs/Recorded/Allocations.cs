using System.Runtime.CompilerServices;

namespace Recorded;

internal sealed class Mortal
{
    private static int s_deaths;

    ~Mortal() => Interlocked.Increment(ref s_deaths);
}

/// <summary>Allocations that leave nothing alive, so that only a recorder can tell of them.</summary>
internal static class Allocations
{
    private static readonly ManualResetEventSlim s_blocked = new();
    private static object? s_escape;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void DropBuffers(int count)
    {
        for (int index = 0; index < count; index++)
            s_escape = new short[50_000 + index];
        s_escape = null;
    }

    /// <summary>Every fourth has its finalizer suppressed.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void DropFinalizables(int count)
    {
        for (int index = 0; index < count; index++)
        {
            s_escape = new Mortal();
            if (index % 4 == 0)
                GC.SuppressFinalize(s_escape);
        }
        s_escape = null;
    }

    public static void BlockFinalizerThread()
    {
        DropBlocker();
        GC.Collect();
        s_blocked.Wait();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void DropBlocker() => GC.KeepAlive(new Blocker());

    private sealed class Blocker
    {
        ~Blocker()
        {
            s_blocked.Set();
            Thread.Sleep(Timeout.Infinite);
        }
    }
}
