namespace Plain;

/// <summary>One list of a hundred grows.</summary>
static class OneTenantOfMany
{
    static readonly List<long>[] Readings = [.. Enumerable.Range(0, 100).Select(_ => new List<long> { 1 })];

    public static void Step(int round) => Readings[80].AddRange(new long[1_000_000]);
}
