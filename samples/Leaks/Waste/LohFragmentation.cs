namespace Video;

/// <summary>
/// Large thumbnails that stay are allocated between larger frames that go, and hold the gaps open. The twin
/// allocates what stays first.
/// </summary>
sealed class LohFragmentation : Sample
{
    readonly byte[]?[] _thumbnails = new byte[8][];

    public override void WarmUp()
    {
        if (IsFixed)
        {
            for (var i = 0; i < _thumbnails.Length; i++)
                _thumbnails[i] = new byte[90_000];
        }
        Import();
        GC.Collect();
    }

    protected override void Operate(int id) => _thumbnails[id % _thumbnails.Length]![0]++;

    void Import()
    {
        var frames = new List<byte[]>();
        for (var i = 0; i < _thumbnails.Length; i++)
        {
            frames.Add(new byte[6_000_000]);
            _thumbnails[i] ??= new byte[90_000];
        }
    }
}
