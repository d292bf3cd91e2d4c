using System.Collections.Concurrent;

namespace Depot;

/// <summary>Makes uneven load, and plays the carrier on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private const int MaxInFlight = 60;
    private const int MaxWatchers = 40;
    private static readonly int[] RequestsPerTick = [0, 1, 3, 5, 7, 10];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _requestSlots = new(MaxInFlight);
    private readonly SemaphoreSlim _watcherSlots = new(MaxWatchers);
    private readonly ConcurrentDictionary<string, int> _outcomes = new();
    private readonly HttpClient _http = new(
        new SocketsHttpHandler
        {
            UseProxy = false,
            PooledConnectionLifetime = TimeSpan.FromSeconds(12),
            MaxResponseDrainSize = 0,
        }
    )
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
    };

    private int _booked;

    public async Task RunAsync(int seconds)
    {
        await using var carrier = await StartCarrierAsync();
        using var end = new CancellationTokenSource(TimeSpan.FromSeconds(Math.Min(seconds, MaxSeconds)));
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to five seconds, and now and then opens with a burst.
            var perTick = RequestsPerTick[_random.Next(RequestsPerTick.Length)];
            SendRequests(_random.Next(5) == 0 ? _random.Next(20, 60) : 0, end.Token);
            for (var ticks = _random.Next(10, 50); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                SendRequests(perTick, end.Token);
                if (_random.Next(25) < perTick)
                    _ = WatchAsync(_random.Next(12), TimeSpan.FromSeconds(_random.Next(1, 10)), end.Token);
                await Task.Delay(100);
            }
        }

        Console.WriteLine(
            string.Join(", ", _outcomes.OrderBy(pair => pair.Key).Select(pair => $"{pair.Key}: {pair.Value}"))
        );
    }

    private void SendRequests(int count, CancellationToken end)
    {
        for (var i = 0; i < count; i++)
            _ = SendAsync(NextRequest(), end);
    }

    private HttpRequestMessage NextRequest() =>
        _random.Next(100) switch
        {
            < 24 => Post("/parcels", NextBooking()),
            < 42 => new(HttpMethod.Get, $"/parcels/{Math.Max(1, _booked - _random.Next(300))}"),
            < 56 => new(HttpMethod.Get, $"/quotes/{_random.Next(120)}"),
            < 80 => Post("/scans", new Scan($"JD{_random.NextInt64():D19}", _random.Next(12))),
            < 86 => Post($"/parcels/{_random.Next()}/dispatch"),
            < 96 => Post($"/docks/{_random.Next(16)}"),
            < 98 => Post(
                "/manifests",
                Enumerable
                    .Range(0, _random.Next(20, 120))
                    .Select(n => $"pallet {n} of 120, fragile, keep upright")
                    .ToArray()
            ),
            _ => new(HttpMethod.Get, "/status"),
        };

    private Booking NextBooking() =>
        new(
            $"booking-{seed}-{++_booked}",
            $"Recipient {_random.Next(100_000)}",
            _random.Next(12),
            _random.Next(1, 31_000),
            _random.Next(3) == 0 ? 28_000 : null
        );

    private static HttpRequestMessage Post(string path, object? body = null) =>
        new(HttpMethod.Post, path) { Content = body is null ? null : JsonContent.Create(body) };

    private async Task SendAsync(HttpRequestMessage request, CancellationToken end)
    {
        if (!_requestSlots.Wait(0))
            return;
        try
        {
            using var response = await _http.SendAsync(request, end);
            Count($"{(int)response.StatusCode}");
        }
        catch (HttpRequestException)
        {
            Count("unanswered");
        }
        catch (OperationCanceledException)
        {
            Count("cancelled");
        }
        finally
        {
            _requestSlots.Release();
        }
    }

    private async Task WatchAsync(int zone, TimeSpan stay, CancellationToken end)
    {
        if (!_watcherSlots.Wait(0))
            return;
        using var leave = CancellationTokenSource.CreateLinkedTokenSource(end);
        leave.CancelAfter(stay);
        try
        {
            await using var events = await _http.GetStreamAsync($"/track/{zone}", leave.Token);
            await events.CopyToAsync(Stream.Null, leave.Token);
        }
        catch (OperationCanceledException)
        {
            Count("watched");
        }
        catch (Exception e) when (e is HttpRequestException or IOException)
        {
            Count("unanswered");
        }
        finally
        {
            _watcherSlots.Release();
        }
    }

    private void Count(string outcome) => _outcomes.AddOrUpdate(outcome, 1, (_, n) => n + 1);

    private async Task<WebApplication> StartCarrierAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapGet("/rates/{zone:int}", async (int zone) =>
        {
            await Task.Delay(10 + zone * 2);
            return new Quote(zone, [.. Enumerable.Range(1, 30).Select(kilos => 3.5m + kilos * 0.4m)]);
        });
        app.MapPost("/pickups/{dock:int}", async (int dock) =>
        {
            await Task.Delay(50 + dock * 80);
            return dock % 3 == 0 ? Results.Conflict() : Results.Ok();
        });
        await app.StartAsync();
        return app;
    }
}
