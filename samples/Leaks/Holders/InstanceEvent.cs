namespace Trading;

sealed class PriceFeed
{
    public event Action<decimal>? PriceChanged;

    public void Publish(decimal price) => PriceChanged?.Invoke(price);
}

sealed class Chart(PriceFeed feed)
{
    readonly decimal[] _points = new decimal[16];
    int _next;

    public void Show() => feed.PriceChanged += Plot;

    public void Hide() => feed.PriceChanged -= Plot;

    void Plot(decimal price) => _points[_next++ % _points.Length] = price;
}

/// <summary>Charts subscribe to a feed that no static holds, but that lives as long as the program.</summary>
sealed class InstanceEvent : Sample
{
    readonly PriceFeed _feed = new();

    protected override void Operate(int id)
    {
        var chart = new Chart(_feed);
        chart.Show();
        if (id % 100 == 0)
            _feed.Publish(id);
        if (IsFixed)
            chart.Hide();
    }
}
