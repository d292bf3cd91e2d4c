using System.Runtime.InteropServices;

namespace Packages;

/// <summary>No leak: each worker frees its batch, but a last block keeps its arena from shrinking.</summary>
static class MallocArenas
{
    public const int PerStep = 1;

    static readonly byte[] Row = new byte[60_000];

    public static void Operate(int id)
    {
        var finished = new ManualResetEventSlim();
        new Thread(() =>
        {
            nint summary = Import();
            finished.Set();
            Thread.Sleep(Timeout.Infinite);
            Marshal.FreeHGlobal(summary);
        })
        {
            IsBackground = true,
        }.Start();
        finished.Wait();
    }

    static nint Import()
    {
        var batch = Enumerable.Range(0, 300).Select(_ => Marshal.AllocHGlobal(Row.Length)).ToList();
        batch.ForEach(block => Marshal.Copy(Row, 0, block, Row.Length));
        nint summary = Marshal.AllocHGlobal(Row.Length);
        batch.ForEach(Marshal.FreeHGlobal);
        return summary;
    }
}
