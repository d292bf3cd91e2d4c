using System.Collections.Concurrent;
using System.Net.WebSockets;
using System.Text.Json;

namespace Arcade;

/// <summary>Makes uneven load, and plays the game's partners on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private static readonly int[] VisitsPerSecond = [0, 2, 4, 6, 9, 13];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _visitSlots = new(80);
    private readonly ConcurrentDictionary<string, int> _outcomes = new();
    private readonly HttpClient _http = new(
        new SocketsHttpHandler
        {
            UseProxy = false,
            UseCookies = false,
            PooledConnectionLifetime = TimeSpan.FromSeconds(15),
        }
    )
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
    };

    public async Task RunAsync(int seconds)
    {
        await using var partners = await StartPartnersAsync();
        using var end = new CancellationTokenSource(TimeSpan.FromSeconds(Math.Min(seconds, MaxSeconds)));
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to four seconds, and now and then opens with a rush.
            var rate = VisitsPerSecond[_random.Next(VisitsPerSecond.Length)];
            StartVisits(_random.Next(6) == 0 ? _random.Next(6, 18) : 0);
            for (var ticks = _random.Next(4, 16); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                StartVisits((rate + _random.Next(4)) / 4);
                await Task.Delay(250);
            }
        }

        Console.WriteLine(
            string.Join(", ", _outcomes.OrderBy(pair => pair.Key).Select(pair => $"{pair.Key}: {pair.Value}"))
        );
    }

    private void StartVisits(int count)
    {
        for (var i = 0; i < count; i++)
            _ = VisitAsync(new Random(_random.Next()));
    }

    /// <summary>One player signs in, looks around, and perhaps shops, chats and plays.</summary>
    private async Task VisitAsync(Random random)
    {
        if (!_visitSlots.Wait(0))
            return;
        try
        {
            var player = AnyPlayer(random);
            var visitor = new Visitor(player, await SendAsync(new(HttpMethod.Post, $"/login/{player}")));
            await BrowseAsync(visitor, random);
            if (random.Next(100) < 55)
                await PlayAsync(visitor, random);
            if (random.Next(100) < 35)
                await ChatAsync(player, random);
        }
        catch (Exception e)
            when (e is HttpRequestException or WebSocketException or OperationCanceledException)
        {
            // The service may be paused for a dump, or gone.
            Count("unanswered");
        }
        finally
        {
            _visitSlots.Release();
        }
    }

    private async Task BrowseAsync(Visitor visitor, Random random)
    {
        await SendAsync(
            random.Next(3) switch
            {
                0 => visitor.Get(""),
                1 => new(HttpMethod.Get, $"/leaderboard?page={random.Next(5)}"),
                _ => new(HttpMethod.Get, $"/lobby?since={random.Next(500)}"),
            }
        );
        if (random.Next(100) < 60)
            await SendAsync(visitor.Get("/offers"));
        if (random.Next(100) < 45)
            await SendAsync(
                visitor.Post("/purchases", new Basket($"chest-{random.Next(200)}", random.Next(1, 6) * 100))
            );
        if (random.Next(100) < 45)
            await SendAsync(visitor.Post("/parties", Enumerable.Range(AnyPlayer(random), random.Next(1, 5))));
        if (random.Next(100) < 60)
            await SendAsync(visitor.Post($"/scores/{random.Next(1, 90)}"));
    }

    private async Task PlayAsync(Visitor visitor, Random random)
    {
        var match = JsonSerializer.Deserialize<Guid>(
            await SendAsync(visitor.Post($"/matches?rival={AnyPlayer(random)}"))
        );
        var finishes = random.Next(4) > 0;
        for (var left = random.Next(2, 5); left > 0; left--)
        {
            await Task.Delay(random.Next(100, 700));
            await SendAsync(
                visitor.Post($"/matches/{match}/moves", new Move(random.Next(64), finishes && left == 1))
            );
        }
    }

    private async Task ChatAsync(int player, Random random)
    {
        using var socket = new ClientWebSocket();
        var room = random.Next(ChatServer.RoomCount);
        await socket.ConnectAsync(
            new Uri($"ws://127.0.0.1:{port}/chat/{room}?player={player}"),
            _http,
            default
        );
        await CallAsync(socket, 0, "History");
        for (var left = random.Next(1, 4); left > 0; left--)
        {
            await CallAsync(socket, left, "Say", $"**good game**, I scored {random.Next(90)}");
            await Task.Delay(random.Next(300, 1_500));
        }

        var polite = random.Next(2) == 0;
        if (polite)
            await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, null, default);
        Count(polite ? "closed" : "dropped");
    }

    private static async Task CallAsync(WebSocket socket, int id, string method, params string[] arguments)
    {
        var call = JsonSerializer.SerializeToUtf8Bytes(
            new
            {
                jsonrpc = "2.0",
                id,
                method,
                @params = arguments,
            }
        );
        await socket.SendAsync(call, WebSocketMessageType.Text, endOfMessage: true, default);
        await socket.ReceiveAsync(new byte[4_096], default);
    }

    private async Task<string> SendAsync(HttpRequestMessage request)
    {
        using var response = await _http.SendAsync(request);
        Count($"{(int)response.StatusCode}");
        return await response.Content.ReadAsStringAsync();
    }

    private void Count(string outcome) => _outcomes.AddOrUpdate(outcome, 1, (_, n) => n + 1);

    private static int AnyPlayer(Random random) => 1 + random.Next(Profiles.Count);

    private async Task<WebApplication> StartPartnersAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapPost("/charges", async (Charge charge) =>
        {
            await Task.Delay(30 + charge.Player % 250);
            return Results.StatusCode(charge.Player % 25 == 0 ? 503 : 200);
        });
        app.MapPost("/mail", () => Task.Delay(20));
        app.MapPut("/replays/{match:guid}", () => Task.Delay(40));
        await app.StartAsync();
        return app;
    }

    private sealed record Visitor(int Player, string Token)
    {
        public HttpRequestMessage Get(string path) => Request(HttpMethod.Get, path, null);

        public HttpRequestMessage Post(string path, object? body = null) =>
            Request(HttpMethod.Post, path, body);

        private HttpRequestMessage Request(HttpMethod method, string path, object? body) =>
            new(method, $"/players/{Player}{path}")
            {
                Headers = { Authorization = new("Bearer", Token) },
                Content = body is null ? null : JsonContent.Create(body),
            };
    }
}
