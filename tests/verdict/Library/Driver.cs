using System.Collections.Concurrent;

namespace Library;

/// <summary>Makes uneven load, and plays the mail relay and the error tracker on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private static readonly int[] RequestsPerTick = [0, 1, 2, 3, 5, 7];
    private static readonly string[] Words =
    [
        .. "river garden winter empire voyage silent harbour letters mountain secret island".Split(' '),
        .. "history kitchen stars machine forest city night journey glass orchard bridge storm".Split(' '),
    ];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _slots = new(60);
    private readonly ConcurrentDictionary<string, int> _outcomes = new();
    private readonly HttpClient _http = new(
        new SocketsHttpHandler { UseProxy = false, PooledConnectionLifetime = TimeSpan.FromSeconds(15) }
    )
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
        DefaultRequestHeaders = { { "User-Agent", "Mozilla/5.0 (X11; Linux x86_64) LibraryApp/4.2" } },
    };

    public async Task RunAsync(int seconds)
    {
        await using var partners = await StartPartnersAsync();
        using var end = new CancellationTokenSource(TimeSpan.FromSeconds(Math.Min(seconds, MaxSeconds)));
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to four seconds, and now and then opens with a burst.
            var perTick = RequestsPerTick[_random.Next(RequestsPerTick.Length)];
            _ = SendAsync(new(HttpMethod.Put, $"/kiosks/{_random.Next(4)}"));
            SendRequests(_random.Next(5) == 0 ? _random.Next(15, 40) : 0);
            for (var ticks = _random.Next(10, 40); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                SendRequests(perTick);
                await Task.Delay(100);
            }
        }

        Console.WriteLine(
            string.Join(", ", _outcomes.OrderBy(pair => pair.Key).Select(pair => $"{pair.Key}: {pair.Value}"))
        );
    }

    private void SendRequests(int count)
    {
        for (var i = 0; i < count; i++)
            _ = SendAsync(NextRequest(_random.Next(Ledger.Members), _random.Next(Catalogue.Places)));
    }

    private HttpRequestMessage NextRequest(int member, int title) =>
        _random.Next(100) switch
        {
            < 12 => new(HttpMethod.Get, $"/titles?word={NextText(1)}"),
            < 18 => new(HttpMethod.Get, $"/titles?word={NextText(1)}{(char)('a' + _random.Next(26))}"),
            < 21 => new(HttpMethod.Get, "/arrivals"),
            < 30 => new(HttpMethod.Post, "/titles") { Content = JsonContent.Create(NextTitle()) },
            < 33 => new(HttpMethod.Post, "/imports") { Content = NextImport() },
            < 45 => new(HttpMethod.Post, $"/members/{member}/sessions"),
            < 62 => new(HttpMethod.Post, $"/members/{member}/loans?title={title}"),
            < 78 => new(HttpMethod.Post, $"/members/{member}/holds?title={title}"),
            < 88 => new(HttpMethod.Post, $"/members/{member}/calendar"),
            _ => new(HttpMethod.Post, "/returns") { Content = JsonContent.Create(NextReturn(member)) },
        };

    private string NextText(int words) => string.Join(' ', _random.GetItems(Words, words));

    private Title NextTitle() =>
        new()
        {
            Id = _random.Next(Catalogue.Places),
            Name = NextText(3),
            Summary = NextText(_random.Next(30, 120)),
        };

    private SorterReport NextReturn(int member) =>
        new(
            member,
            _random.GetHexString(16),
            [.. Enumerable.Range(0, _random.Next(100, 500)).Select(_ => _random.Next(1024))]
        );

    private StringContent NextImport()
    {
        var titles = Enumerable.Range(0, _random.Next(4, 14)).Select(_ => NextTitle());
        var file = string.Concat(
            titles.Select(title => $"---\nid: {title.Id}\nname: {title.Name}\nsummary: {title.Summary}\n")
        );

        // One supplier ends its files with a record of totals.
        return new StringContent(_random.Next(5) < 2 ? $"{file}---\ntotal: all\n" : file);
    }

    private async Task SendAsync(HttpRequestMessage request)
    {
        if (!_slots.Wait(0))
            return;
        var outcome = "unanswered";
        try
        {
            using var response = await _http.SendAsync(request);
            outcome = $"{(int)response.StatusCode}";
            if (response.Headers.Location is { } created)
            {
                await Task.Delay(200);
                (await _http.GetAsync(created)).Dispose();
            }
        }
        catch (Exception e) when (e is HttpRequestException or OperationCanceledException)
        {
            // The service may be paused for a dump, or gone.
        }
        finally
        {
            _slots.Release();
            _outcomes.AddOrUpdate(outcome, 1, (_, n) => n + 1);
        }
    }

    private async Task<WebApplication> StartPartnersAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapPost("/api/1/envelope", () => Results.Ok());
        app.MapPost("/mailboxes/{member:int}", async (int member) =>
        {
            await Task.Delay(2 + member % 10);
            return member % 8 == 0 ? Results.StatusCode(StatusCodes.Status410Gone) : Results.Accepted();
        });
        await app.StartAsync();
        return app;
    }
}
