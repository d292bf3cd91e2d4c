using System.Diagnostics;

namespace GcDump.Hook;

/// <summary>Samples an ordinary program. Its length is unknown, so the intervals grow with its age.</summary>
internal static class ProgramRun
{
    private const int FirstSampleMs = 200;
    private const double AgeFactor = 1.3;

    // Time is left to the program in proportion to what a snapshot took from it.
    private const int PauseFactor = 2;

    private static readonly object Gate = new();
    private static readonly Stopwatch Age = Stopwatch.StartNew();
    private static readonly Samples Samples = new("ms", latestKept: 5, areInterim: false);
    private static bool hasEnded;

    public static void Start()
    {
        Journal.Open("program");
        ThisProcess.AtExit(End);
        new Thread(() => Journal.Guard(SampleUntilExit))
        {
            IsBackground = true,
            Name = "gcdump check",
        }.Start();
    }

    private static void SampleUntilExit()
    {
        double pause = FirstSampleMs;
        while (true)
        {
            Thread.Sleep(TimeSpan.FromMilliseconds(pause));
            long start = Age.ElapsedMilliseconds;
            lock (Gate)
            {
                if (hasEnded)
                    return;
                Samples.Take(start);
            }
            pause = Math.Max(start * (AgeFactor - 1), (Age.ElapsedMilliseconds - start) * PauseFactor);
        }
    }

    private static void End()
    {
        lock (Gate)
        {
            hasEnded = true;
            Samples.TakeLast(Age.ElapsedMilliseconds);
        }
    }
}
