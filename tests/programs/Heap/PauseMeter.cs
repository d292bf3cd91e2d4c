using System.Diagnostics;

namespace Heap;

/// <summary>
/// Measures pauses as the program feels them, by a thread that wakes every millisecond. It sleeps so as to take
/// no core from the tool under test, and the figure includes that millisecond.
/// </summary>
internal static class PauseMeter
{
    private static Task<TimeSpan>? s_watch;
    private static volatile bool s_stopping;

    public static void Start()
    {
        s_stopping = false;
        var started = new Barrier(2);
        s_watch = Task.Factory.StartNew(() => Watch(started), TaskCreationOptions.LongRunning);
        started.SignalAndWait();
    }

    public static TimeSpan Stop()
    {
        s_stopping = true;
        return s_watch?.Result ?? throw new InvalidOperationException("`pause` needs a `watch` before it");
    }

    private static TimeSpan Watch(Barrier started)
    {
        started.SignalAndWait();
        TimeSpan longest = TimeSpan.Zero;
        for (long last = Stopwatch.GetTimestamp(); !s_stopping; )
        {
            Thread.Sleep(1);
            long now = Stopwatch.GetTimestamp();
            TimeSpan gap = Stopwatch.GetElapsedTime(last, now);
            longest = gap > longest ? gap : longest;
            last = now;
        }
        return longest;
    }
}
