namespace Routing;

sealed class Junction(int capacity)
{
    public List<long> Exits { get; } = new(capacity);
}

/// <summary>Each junction reserves room for a thousand exits, and has three.</summary>
sealed class SparseCollections : Sample
{
    readonly Junction[] _map = new Junction[500];

    protected override void Operate(int id)
    {
        var junction = _map[id % _map.Length] = new Junction(IsFixed ? 3 : 1000);
        junction.Exits.AddRange([id - 1, id + 1, id + 2]);
    }
}
