using System.Buffers;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Healthy;

sealed record Order(int Id, string Customer, List<decimal> Prices);

/// <summary>
/// The framework's caches and pools fill on first use, which here comes after "ready". The program's own cache
/// is bounded, and full by then.
/// </summary>
sealed class WarmCaches : Sample
{
    const int CacheLimit = 200;

    static readonly Dictionary<int, Order> s_recent = [];
    static readonly Type[] s_reflected =
    [
        typeof(Order),
        typeof(Uri),
        typeof(DateTime),
        typeof(string),
        typeof(Console),
    ];

    public override void WarmUp()
    {
        for (var id = -CacheLimit; id < 0; id++)
            Remember(new Order(id, $"customer{id}", [1]));
    }

    protected override void Operate(int id)
    {
        var json = JsonSerializer.Serialize(new Order(id, $"customer{id}", [1]));
        Remember(JsonSerializer.Deserialize<Order>(json)!);
        _ = Regex.IsMatch(json, $@"customer\d{{{id % 10}}}");
        _ = s_reflected[id % s_reflected.Length].GetMembers();
        ArrayPool<byte>.Shared.Return(ArrayPool<byte>.Shared.Rent(16 << (id % 16)));
    }

    static void Remember(Order order)
    {
        s_recent.Remove(order.Id - CacheLimit);
        s_recent[order.Id] = order;
    }
}
