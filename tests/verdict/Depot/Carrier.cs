using RestSharp;
using ZiggyCreatures.Caching.Fusion;

namespace Depot;

public sealed record Quote(int Zone, decimal[] PriceByKilo);

public sealed class Carrier(Settings settings, IFusionCache cache) : IDisposable
{
    private readonly RestClient _client = new(
        new HttpClient(
            new SocketsHttpHandler { UseProxy = false, PooledConnectionIdleTimeout = TimeSpan.FromSeconds(5) }
        )
        {
            BaseAddress = new Uri($"http://127.0.0.1:{settings.Port + 1}/"),
        },
        disposeHttpClient: true
    );

    public async Task<IResult> QuoteAsync(int zone)
    {
        var quote = await cache.GetOrSetAsync<Quote?>($"quote:{zone}", async token =>
            (await _client.ExecuteGetAsync<Quote>(new RestRequest($"rates/{zone}"), token)).Data
        );
        return quote is null ? Results.StatusCode(502) : Results.Ok(quote);
    }

    public async Task<bool> ConfirmPickupAsync(int dock) =>
        (await _client.ExecutePostAsync(new RestRequest($"pickups/{dock}"))).IsSuccessful;

    public void Dispose() => _client.Dispose();
}

public sealed class Docks(Settings settings, Carrier carrier)
{
    public async Task<IResult> ReserveAsync(int dock)
    {
        var hold = new DockHold(dock);
        var confirmed = await carrier.ConfirmPickupAsync(dock);

        // Bug "holds": a refused pickup leaves its hold renewing itself.
        if (confirmed || settings.Bug != Bug.Holds)
            hold.Dispose();
        return confirmed ? Results.Ok() : Results.Conflict();
    }
}

/// <summary>Renews a claim on a dock until it is disposed.</summary>
public sealed class DockHold : IDisposable
{
    private readonly Timer _renewal;

    public DockHold(int dock)
    {
        Dock = dock;
        _renewal = new Timer(
            _ => Until = DateTime.UtcNow.AddSeconds(20),
            null,
            TimeSpan.Zero,
            TimeSpan.FromSeconds(10)
        );
    }

    public int Dock { get; }

    /// <summary>The parcel in each position of the trailer.</summary>
    public long[] LoadingPlan { get; } = new long[1200];

    public DateTime Until { get; private set; }

    public void Dispose() => _renewal.Dispose();
}
