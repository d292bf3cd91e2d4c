using System.Collections.Concurrent;
using System.Net.WebSockets;

namespace Clinic;

/// <summary>Makes uneven load, and plays the clinic's partners on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private static readonly int[] RequestsPerTick = [0, 1, 2, 4, 6, 9];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _requestSlots = new(60);
    private readonly SemaphoreSlim _screenSlots = new(40);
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
        for (var room = 0; room < WaitingRooms.Count; room++)
            _ = WatchAsync(room, TimeSpan.FromSeconds(MaxSeconds), polite: true);
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to four seconds, and now and then opens with a burst.
            var perTick = RequestsPerTick[_random.Next(RequestsPerTick.Length)];
            SendRequests(_random.Next(5) == 0 ? _random.Next(20, 60) : 0);
            for (var ticks = _random.Next(10, 40); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                SendRequests(perTick);
                if (_random.Next(12) < perTick)
                    _ = WatchAsync(
                        _random.Next(WaitingRooms.Count),
                        TimeSpan.FromSeconds(_random.Next(1, 8)),
                        polite: _random.Next(5) < 2
                    );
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
        {
            var request = NextRequest(patient: _random.Next(50_000), doctor: _random.Next(12));
            _ = AttemptAsync(_requestSlots, async () =>
            {
                using var response = await _http.SendAsync(request);
                return $"{(int)response.StatusCode}";
            });
        }
    }

    private HttpRequestMessage NextRequest(int patient, int doctor) =>
        _random.Next(100) switch
        {
            < 22 => Post(
                "/appointments",
                new Booking(patient, doctor, _random.Next(28), "a cough that will not go")
            ),
            < 32 => Post(
                "/graphql",
                new PortalQuery(
                    $"{{ visits(doctor: {doctor}, first: {_random.Next(1, 20)}) {{ patient day plan }} }}"
                )
            ),
            < 39 => new(HttpMethod.Get, $"/doctors/{doctor}/agenda"),
            < 50 => new(
                HttpMethod.Get,
                $"/slots?day={_random.Next(5)}&doctor={doctor % 4}&doctor={doctor % 4 + 4}"
            ),
            < 55 => new(HttpMethod.Get, $"/imaging/{patient}"),
            < 60 => Post("/recalls", Enumerable.Range(patient, _random.Next(1, 7)).ToArray()),
            < 68 => Post($"/patients/{patient}/letters"),
            < 74 => Post($"/patients/{patient}/prescriptions"),
            < 88 => Post($"/patients/{patient}/tests"),
            _ => Post($"/patients/{patient}/checkin"),
        };

    private static HttpRequestMessage Post(string path, object? body = null) =>
        new(HttpMethod.Post, path) { Content = body is null ? null : JsonContent.Create(body) };

    private Task WatchAsync(int room, TimeSpan stay, bool polite) => AttemptAsync(_screenSlots, async () =>
        {
            using var socket = new ClientWebSocket();
            await socket.ConnectAsync(new Uri($"ws://127.0.0.1:{port}/rooms/{room}/screen"), _http, default);
            var leave = Task.Delay(stay);
            var buffer = new byte[256];
            while (
                await Task.WhenAny(leave, socket.ReceiveAsync(buffer, default)) != leave
                && socket.State == WebSocketState.Open
            ) { }
            if (!polite)
                return "dropped";
            await socket.CloseAsync(WebSocketCloseStatus.NormalClosure, null, default);
            return "closed";
        });

    private async Task AttemptAsync(SemaphoreSlim slots, Func<Task<string>> attempt)
    {
        if (!slots.Wait(0))
            return;
        var outcome = "unanswered";
        try
        {
            outcome = await attempt();
        }
        catch (Exception e)
            when (e is HttpRequestException or WebSocketException or OperationCanceledException)
        {
            // The service may be paused for a dump, or gone.
        }
        finally
        {
            slots.Release();
            _outcomes.AddOrUpdate(outcome, 1, (_, n) => n + 1);
        }
    }

    private async Task<WebApplication> StartPartnersAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapGet("/cover/{patient:int}", async (int patient) =>
        {
            await Task.Delay(20 + patient % 300);
            return new Cover($"plan-{patient % 9}", 50);
        });
        app.MapGet("/imaging/{study:int}", (int study) => Results.Bytes(new byte[8_000 + study]));
        app.MapPost("/notices", (Notice notice) => Task.Delay(10 + notice.Patient % 40));
        app.MapPost("/orders", (LabOrder order) =>
        {
            if (order.Patient % 3 != 0)
                _ = ReportAsync(order);
        });
        await app.StartAsync();
        return app;
    }

    private async Task ReportAsync(LabOrder order)
    {
        await Task.Delay(100 + order.Patient % 700);
        using var response = await _http.PostAsJsonAsync("/lab/results", new LabResult(order.Id, [5.4, 2.1]));
    }
}
