namespace Shop;

/// <summary>The code under test.</summary>
public static class Prices
{
    public static event EventHandler? Changed;

    public static void Change() => Changed?.Invoke(null, EventArgs.Empty);
}

public sealed class Cart : IDisposable
{
    private int priceChanges;

    public Cart() => Prices.Changed += OnPriceChanged;

    public void Dispose() => Prices.Changed -= OnPriceChanged;

    private void OnPriceChanged(object? sender, EventArgs arguments) => priceChanges++;
}

public sealed record Quote(Guid Id, decimal Price);

public sealed class QuoteCache(int capacity)
{
    private readonly Dictionary<Guid, Quote> quotes = [];

    public void Add(Quote quote)
    {
        if (quotes.Count == capacity)
            quotes.Remove(quotes.Keys.First());
        quotes.Add(quote.Id, quote);
    }

    public void Clear() => quotes.Clear();
}

public sealed class StockPoller : IDisposable
{
    private readonly Timer timer;
    private int polls;

    public StockPoller() => timer = new Timer(Poll, null, TimeSpan.FromHours(1), TimeSpan.FromHours(1));

    public void Dispose() => timer.Dispose();

    private void Poll(object? state) => polls++;
}

public sealed class Reminder
{
    private readonly Timer timer;

    public Reminder() => timer = new Timer(Remind, null, TimeSpan.FromHours(1), TimeSpan.FromHours(1));

    private void Remind(object? state) => timer.Dispose();
}

public sealed record AuditEntry(int Order);

public static class Audit
{
    public static readonly List<int> Amounts = [];
    private static readonly List<AuditEntry> Entries = [];

    public static void Note(int order) => Entries.Add(new AuditEntry(order));
}

public static class Bus
{
    private static readonly Dictionary<Type, List<Quote>> Handlers = [];

    public static void Register(Type message, Quote handler)
    {
        Handlers.TryAdd(message, []);
        Handlers[message].Add(handler);
    }
}

public interface IStore<T>
{
    T Load();
}

/// <summary>Meant to be finalized: there is nothing to dispose it with.</summary>
public sealed class Sweeper
{
    private static int sweeps;

    ~Sweeper() => Interlocked.Increment(ref sweeps);
}
