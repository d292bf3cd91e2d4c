// Programs for comparing collectors: `Workloads.dll NAME [SCALE]`. Each does a fixed amount of work, and prints
// a checksum that no collector may change.
using System.Globalization;

var scale = args.Length > 1 ? double.Parse(args[1], CultureInfo.InvariantCulture) : 1;
Console.WriteLine(
    args[0] switch
    {
        "garbage" => ShortLivedGarbage((int)(40_000_000 * scale)),
        "cache" => GrowingCache((int)(3_000_000 * scale)),
        "eviction" => CacheWithEviction((int)(10_000_000 * scale), (int)(500_000 * scale)),
        "loh" => LargeObjectChurn((int)(20_000 * scale)),
        _ => throw new ArgumentException("choose garbage, cache, eviction or loh"),
    }
);

// Only the last few hundred orders are alive at any time.
static long ShortLivedGarbage(int count)
{
    var recent = new Order?[256];
    long sum = 0;
    for (var id = 0; id < count; id++)
    {
        sum += recent[id % recent.Length]?.Total ?? 0;
        recent[id % recent.Length] = new Order(id);
    }
    return sum;
}

// Every order is kept, and handling one leaves about as much garbage.
static long GrowingCache(int count)
{
    var cache = new Dictionary<int, Order>();
    long sum = 0;
    for (var id = 0; id < count; id++)
    {
        cache.Add(id, new Order(id));
        sum += $"GET /orders/{id} for {cache[id / 2].Customer}".Length;
    }
    return sum + cache.Count;
}

// Old orders are replaced at random, which leaves holes all over gen2.
static long CacheWithEviction(int count, int capacity)
{
    var cache = new Order?[capacity];
    var random = new Random(1);
    long sum = 0;
    for (var id = 0; id < count; id++)
    {
        ref var slot = ref cache[random.Next(capacity)];
        sum += slot?.Total ?? 0;
        slot = new Order(id);
    }
    return sum;
}

// Buffers of 85 kB to 1 MB, each filled and kept for a short while.
static long LargeObjectChurn(int count)
{
    var recent = new byte[]?[64];
    var random = new Random(1);
    long sum = 0;
    for (var index = 0; index < count; index++)
    {
        var buffer = new byte[random.Next(85_000, 1_000_000)];
        buffer.AsSpan().Fill((byte)index);
        sum += recent[index % recent.Length]?[^1] ?? 0;
        recent[index % recent.Length] = buffer;
    }
    return sum;
}

sealed class Order(int id)
{
    readonly int[] quantities = [id % 7, id % 5, 1];

    public string Customer { get; } = id.ToString(CultureInfo.InvariantCulture);
    public int Total => quantities[0] + quantities[1] + Customer.Length;
}
