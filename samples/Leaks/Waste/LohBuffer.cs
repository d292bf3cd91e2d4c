using System.Buffers;

namespace Reports;

static class Renderer
{
    const int PageSize = 100_000;

    public static void Render(int report, Stream output) => Fill(new byte[PageSize], report, output);

    public static void RenderPooled(int report, Stream output)
    {
        var page = ArrayPool<byte>.Shared.Rent(PageSize);
        Fill(page, report, output);
        ArrayPool<byte>.Shared.Return(page);
    }

    static void Fill(byte[] page, int report, Stream output)
    {
        BitConverter.TryWriteBytes(page, report);
        output.Write(page, 0, PageSize);
    }
}

/// <summary>Each request takes a buffer from the large object heap, which only a full collection frees.</summary>
sealed class LohBuffer : Sample
{
    protected override void Operate(int id)
    {
        if (IsFixed)
            Renderer.RenderPooled(id, Stream.Null);
        else
            Renderer.Render(id, Stream.Null);
    }
}
