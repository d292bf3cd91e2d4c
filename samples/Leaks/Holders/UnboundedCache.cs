using Microsoft.Extensions.Caching.Memory;

namespace Catalog;

sealed record Product(int Id, string Description);

static class Products
{
    public static readonly MemoryCache Cache = new(new MemoryCacheOptions());
}

/// <summary>Entries never expire, and their key has a part that differs for every request.</summary>
sealed class UnboundedCache : Sample
{
    protected override void Operate(int id)
    {
        var product = id % 50;
        var key = IsFixed ? $"product:{product}" : $"product:{product}:request:{id}";
        Products.Cache.Set(key, new Product(product, $"Product number {product}"));
    }
}
