using System.IO.Compression;
using System.Security.Cryptography;

namespace Packages;

/// <summary>The state of each compressor is native, and waits for a finalizer.</summary>
static class DeflateUndisposed
{
    public const int PerStep = 100;
    public const bool LeavesGarbage = true;

    static readonly byte[] Export = RandomNumberGenerator.GetBytes(40_000);

    public static void Operate(int id)
    {
        var compressor = new DeflateStream(Stream.Null, CompressionLevel.Optimal);
        compressor.Write(Export);
        compressor.Flush();
        if (Program.IsFixed)
            compressor.Dispose();
    }
}
