using System.Buffers;

namespace Plain;

/// <summary>A buffer writer is never cleared.</summary>
static class BufferWriter
{
    static readonly ArrayBufferWriter<byte> Journal = new();

    public static void Step(int round) => Journal.Write(new byte[4_000_000]);
}
