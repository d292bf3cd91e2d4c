using Microsoft.Extensions.Options;

namespace Shop;

public class ShopOptions
{
    public int Discount { get; set; }
}

/// <summary>A scoped service. With the bug "onchange", one in a hundred never stops listening.</summary>
public class Pricing
{
    readonly decimal[] _table = new decimal[64];
    int _discount;

    public Pricing(IOptionsMonitor<ShopOptions> options)
    {
        _discount = options.CurrentValue.Discount;
        if (Program.Bug == "onchange" && Random.Shared.Next(100) == 0)
            options.OnChange(changed => _discount = changed.Discount);
    }

    public int Price(int total) => total - _discount + (int)_table[0];
}
