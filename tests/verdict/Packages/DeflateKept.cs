using System.IO.Compression;

namespace Packages;

/// <summary>A few small objects pile up, and each has a compressor's native state behind it.</summary>
static class DeflateKept
{
    public const int PerStep = 6;

    static readonly List<DeflateStream> Exports = [];

    public static void Operate(int id)
    {
        var compressor = new DeflateStream(Stream.Null, CompressionLevel.Optimal);
        compressor.WriteByte(1);
        if (Program.IsFixed)
            compressor.Dispose();
        else
            Exports.Add(compressor);
    }
}
