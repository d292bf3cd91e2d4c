using SkiaSharp;

namespace Packages;

/// <summary>Copies of a bitmap are dropped. Their pixels are native, so no collection comes for them.</summary>
static class SkiaCopies
{
    public const int PerStep = 30;
    public const bool LeavesGarbage = true;

    static readonly SKBitmap Original = new(512, 512);

    public static void Operate(int id)
    {
        if (!Program.IsFixed)
        {
            Original.Copy().Erase(SKColors.Navy);
            return;
        }
        // Copy itself drops a shader, so disposing its result is not enough.
        using var pixels = Original.PeekPixels();
        using var copy = new SKBitmap(Original.Info);
        pixels.ReadPixels(copy.Info, copy.GetPixels(), copy.RowBytes);
    }
}
