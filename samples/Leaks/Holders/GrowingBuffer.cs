namespace Tracing;

static class Wire
{
    public static readonly MemoryStream Transcript = new();
}

/// <summary>A stream in memory is flushed, which empties nothing. It grows in bytes alone.</summary>
sealed class GrowingBuffer : Sample
{
    protected override void Operate(int id) => Wire.Transcript.Write(stackalloc byte[IsFixed ? 64 : 2048]);

    protected override void EndStep()
    {
        Wire.Transcript.Flush();
        if (IsFixed)
            Wire.Transcript.SetLength(0);
    }
}
