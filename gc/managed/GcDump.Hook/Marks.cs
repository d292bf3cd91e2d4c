namespace GcDump.Hook;

/// <summary>
/// Has the recorder date the objects that exist as a test starts, so that the last dump tells during which test
/// each was made. It suspends the process for a moment, and neither collects nor writes anything.
/// </summary>
internal static class Marks
{
    /// <summary>After each so many tests, marks come half as often. A dump tells only 65,535 ages apart.</summary>
    private const int TestsPerStride = 16_000;
    private const long NoTest = int.MaxValue;

    public static void Set(long test)
    {
        if (test % (1L << (int)(test / TestsPerStride)) == 0)
            Write(test);
    }

    /// <summary>For tests that are not heard of in time: marks of no test, every millisecond at first.</summary>
    public static void SetByTheClock(Func<bool> hasEnded)
    {
        const int MarksPerSlowing = 1000;
        // This thread makes no other mark, so to the check any two objects may be of one long test.
        Write(NoTest);
        void Tick()
        {
            for (int marks = 0; !hasEnded(); marks++)
            {
                Thread.Sleep(1 << (marks / MarksPerSlowing));
                Write(NoTest);
            }
        }
        new Thread(() => Journal.Guard(Tick)) { IsBackground = true, Name = "gcdump check" }.Start();
    }

    private static void Write(long test)
    {
        if (Recorder.Mark() is uint sequence and not 0)
            Journal.Write("mark", $"{sequence} {test} {Environment.CurrentManagedThreadId}");
    }
}
