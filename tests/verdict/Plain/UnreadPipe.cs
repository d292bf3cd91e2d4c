using System.Buffers;
using System.IO.Pipelines;

namespace Plain;

/// <summary>A pipe without back pressure is written and never read.</summary>
static class UnreadPipe
{
    static readonly Pipe Outgoing = new(new PipeOptions(pauseWriterThreshold: 0, resumeWriterThreshold: 0));

    public static void Step(int round)
    {
        Outgoing.Writer.Write(new byte[4_000_000]);
        Outgoing.Writer.FlushAsync().AsTask().Wait();
    }
}
