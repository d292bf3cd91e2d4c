namespace Shop;

sealed record Quote(int Product, string Name, decimal Price);

/// <summary>A singleton.</summary>
sealed class PriceList
{
    public event Action<int>? PriceChanged;

    public Quote Find(int product) => new(product, $"Product {product}", 5 + product % 20);

    public void Change(int product) => PriceChanged?.Invoke(product);
}

/// <summary>Made for each request. It subscribes to the singleton, and so outlives its request.</summary>
class Basket
{
    readonly PriceList _prices;
    readonly List<Quote> _quotes = [];

    public Basket(PriceList prices)
    {
        _prices = prices;
        prices.PriceChanged += OnPriceChanged;
    }

    public Quote Add(int product)
    {
        _quotes.Add(_prices.Find(product));
        return _quotes[^1];
    }

    protected void Unsubscribe() => _prices.PriceChanged -= OnPriceChanged;

    void OnPriceChanged(int product) => _quotes.RemoveAll(quote => quote.Product == product);
}

/// <summary>The fix: the request's scope disposes this one.</summary>
sealed class DisposableBasket(PriceList prices) : Basket(prices), IDisposable
{
    public void Dispose() => Unsubscribe();
}
