namespace Video;

/// <summary>
/// Large thumbnails that stay are allocated between larger frames that go, and hold the gaps open. The twin's
/// thumbnails are too small for the large object heap.
/// </summary>
sealed class LohFragmentation : Sample
{
    readonly List<byte[]> _thumbnails = [];

    public override void WarmUp()
    {
        Import();
        GC.Collect();
    }

    protected override void Operate(int id) => _thumbnails[id % _thumbnails.Count][0]++;

    void Import()
    {
        var frames = new List<byte[]>();
        for (var clip = 0; clip < 8; clip++)
        {
            frames.Add(new byte[6_000_000 + clip]);
            _thumbnails.Add(new byte[IsFixed ? 60_000 : 90_000]);
        }
    }
}
