using System.Collections.Concurrent;
using System.Runtime.InteropServices;

namespace Strained;

/// <summary>Ways to use up all memory, each through a static field of its own.</summary>
internal static class Exhaustion
{
    private static readonly LinkedList<Response> s_small = [];
    private static readonly List<byte[]> s_large = [];
    private static readonly ConcurrentDictionary<Guid, Response> s_shared = [];

    public static void AddSmall() => s_small.AddLast(new Response());

    public static void AddLarge() => s_large.Add(new byte[500_000]);

    public static void AddShared() => s_shared[Guid.NewGuid()] = new Response();

    /// <summary>Adds until an allocation fails. The program then crashes, or lets go of it all and runs on.</summary>
    public static void Run(Action add, int threads, bool isCaught)
    {
        using var start = new Barrier(threads);
        void Work()
        {
            start.SignalAndWait();
            try
            {
                while (true)
                    add();
            }
            catch (OutOfMemoryException) when (isCaught) { }
        }
        Thread[] workers = [.. Enumerable.Range(0, threads).Select(_ => new Thread(Work))];
        Array.ForEach(workers, worker => worker.Start());
        foreach (Thread worker in workers)
            worker.Join();
        s_small.Clear();
        s_large.Clear();
        GC.Collect();
    }

    /// <summary>The exception that ends the program is a wrapper, if there is memory for one.</summary>
    public static void RunInTasks() => Parallel.For(0, int.MaxValue, _ => AddLarge());

    /// <summary>Only a stack holds the memory, and threads are in the middle of throwing at the crash.</summary>
    public static void RunWhileOthersThrow()
    {
        const int Threads = 6;
        using var full = new Barrier(Threads + 1);
        AppDomain.CurrentDomain.FirstChanceException += (_, raised) =>
        {
            if (raised.Exception is FormatException)
                Park(full);
        };
        for (int index = 0; index < Threads; index++)
        {
            Exception error = (index % 3) switch
            {
                0 => new FormatException(),
                1 => new TimeoutException(),
                _ => new ArithmeticException(),
            };
            new Thread(() => StopInThrow(error, full)) { IsBackground = true }.Start();
        }
        full.SignalAndWait();
        for (var held = new List<byte[]>(); ; )
            held.Add(new byte[500_000]);
    }

    /// <summary>
    /// Stops in the notification, the filter or the finally block. Threads that went on throwing would be caught at
    /// random points, on some of which createdump itself crashes.
    /// </summary>
    private static void StopInThrow(Exception error, Barrier stopped)
    {
        try
        {
            try
            {
                throw error;
            }
            finally
            {
                Park(stopped);
            }
        }
        catch (SystemException) when (error is not TimeoutException || Park(stopped)) { }
    }

    private static bool Park(Barrier stopped)
    {
        stopped.SignalAndWait();
        Thread.Sleep(Timeout.Infinite);
        return true;
    }

    /// <summary>Takes memory that the collector knows nothing of, a megabyte every millisecond or so.</summary>
    public static unsafe void TakeNative(int megabytes)
    {
        const int Megabyte = 1_000_000;
        for (int index = 0; index < megabytes; index++)
        {
            NativeMemory.Fill(NativeMemory.Alloc(Megabyte), Megabyte, 1);
            Thread.Sleep(1);
        }
    }

    private sealed class Response
    {
        public byte[] Body { get; } = new byte[200];
    }
}
