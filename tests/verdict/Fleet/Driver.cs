using System.Collections.Concurrent;
using System.Net.WebSockets;
using System.Text.Json;
using MQTTnet;
using MQTTnet.Exceptions;
using MQTTnet.Formatter;

namespace Fleet;

/// <summary>Makes uneven load, and plays the map provider on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private const int GridMetres = 40_000;
    private static readonly int[] RequestsPerTick = [0, 1, 1, 2, 4, 6];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _requestSlots = new(60);
    private readonly SemaphoreSlim _viewerSlots = new(30);
    private readonly SemaphoreSlim _gatewaySlot = new(1);
    private readonly ConcurrentDictionary<string, int> _outcomes = new();
    private readonly Reading?[] _vehicles = new Reading?[Tracker.Vehicles];
    private readonly IMqttClient _gateway = new MqttClientFactory().CreateMqttClient();
    private readonly HttpClient _http = new(
        new SocketsHttpHandler { UseProxy = false, PooledConnectionLifetime = TimeSpan.FromSeconds(15) }
    )
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
    };

    public async Task RunAsync(int seconds)
    {
        // The MQTT client takes the default proxy.
        HttpClient.DefaultProxy = new System.Net.WebProxy();
        await using var maps = await StartMapsAsync();
        using var end = new CancellationTokenSource(TimeSpan.FromSeconds(Math.Min(seconds, MaxSeconds)));
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to four seconds, and now and then opens with a burst.
            var perTick = RequestsPerTick[_random.Next(RequestsPerTick.Length)];
            SendRequests(_random.Next(5) == 0 ? _random.Next(15, 40) : 0);
            for (var ticks = _random.Next(10, 40); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                SendRequests(perTick);
                _ = PublishAsync([.. Enumerable.Range(0, 2 + 2 * perTick).Select(_ => NextReading())]);
                if (_random.Next(10) < perTick)
                    _ = FollowAsync(_random.Next(Tracker.Vehicles), NextStay());
                if (_random.Next(16) < perTick)
                    _ = WatchAlertsAsync(_random.Next(Tracker.Vehicles), NextStay());
                await Task.Delay(100);
            }
        }

        Console.WriteLine(
            string.Join(", ", _outcomes.OrderBy(pair => pair.Key).Select(pair => $"{pair.Key}: {pair.Value}"))
        );
    }

    private TimeSpan NextStay() => TimeSpan.FromSeconds(_random.Next(1, 6));

    private Reading NextReading()
    {
        var id = _random.Next(Tracker.Vehicles);
        var last = _vehicles[id]
            ?? new(id, id, _random.Next(GridMetres), _random.Next(GridMetres), 0, 0, false);
        return _vehicles[id] = last with
        {
            Chauffeur = _random.Next(14) == 0 ? _random.Next(300) : last.Chauffeur,
            X = Math.Clamp(last.X + _random.Next(-400, 401), 0, GridMetres),
            Y = Math.Clamp(last.Y + _random.Next(-400, 401), 0, GridMetres),
            Speed = _random.Next(120),
            Fuel = last.Fuel < 2 ? _random.Next(40, 90) : last.Fuel - 1,
            Ignition = _random.Next(9) != 0,
        };
    }

    private void SendRequests(int count)
    {
        for (var i = 0; i < count; i++)
        {
            var request = NextRequest($"/vehicles/{_random.Next(Tracker.Vehicles)}");
            _ = AttemptAsync(_requestSlots, async () =>
            {
                using var response = await _http.SendAsync(request);
                return $"{(int)response.StatusCode}";
            });
        }
    }

    private HttpRequestMessage NextRequest(string vehicle) =>
        _random.Next(100) switch
        {
            < 8 => new(HttpMethod.Get, "/positions"),
            < 12 => new(HttpMethod.Get, "/alerts"),
            < 24 => new(HttpMethod.Put, $"/fences/{_random.Next(Geofences.Count)}")
            {
                Content = JsonContent.Create(
                    new Site(_random.Next(GridMetres), _random.Next(GridMetres), _random.Next(100, 900))
                ),
            },
            < 35 => new(HttpMethod.Get, $"{vehicle}/totals?minMetres={_random.Next(3_000)}"),
            < 48 => new(HttpMethod.Get, $"{vehicle}/logbook"),
            < 50 => new(HttpMethod.Get, $"{vehicle}/trips.csv"),
            < 62 => new(HttpMethod.Post, $"{vehicle}/tachograph") { Content = NextTachograph() },
            < 64 => new(HttpMethod.Post, $"{vehicle}/commands")
            {
                Content = JsonContent.Create(new Command("locate")),
            },
            _ => new(HttpMethod.Get, $"{vehicle}/commands"),
        };

    private ByteArrayContent NextTachograph()
    {
        var file = new byte[_random.Next(3_000, 12_000)];
        _random.NextBytes(file);

        // Some units are still of the first generation.
        file[0] = (byte)(_random.Next(5) < 2 ? 1 : 2);
        return new ByteArrayContent(file);
    }

    private MqttClientOptions Login(string client, bool cleanSession) =>
        new MqttClientOptionsBuilder()
            .WithWebSocketServer(server => server.WithUri($"ws://127.0.0.1:{port}/mqtt"))
            .WithProtocolVersion(MqttProtocolVersion.V311)
            .WithClientId(client)
            .WithCleanSession(cleanSession)
            .Build();

    private Task PublishAsync(Reading[] readings) => AttemptAsync(_gatewaySlot, async () =>
        {
            if (!_gateway.IsConnected)
                await _gateway.ConnectAsync(Login("gateway", cleanSession: true));
            foreach (var reading in readings)
                await _gateway.PublishStringAsync("readings", JsonSerializer.Serialize(reading));
            return "published";
        });

    private Task WatchAlertsAsync(int vehicle, TimeSpan stay) => AttemptAsync(_viewerSlots, async () =>
        {
            using var phone = new MqttClientFactory().CreateMqttClient();
            await phone.ConnectAsync(Login($"phone-{Guid.NewGuid():N}", cleanSession: false));
            await phone.SubscribeAsync($"alerts/{vehicle}");
            await Task.Delay(stay);
            await phone.DisconnectAsync();
            return "watched";
        });

    private Task FollowAsync(int vehicle, TimeSpan stay) => AttemptAsync(_viewerSlots, async () =>
        {
            await using var events = await _http.GetStreamAsync($"/vehicles/{vehicle}/live");
            using var leave = new CancellationTokenSource(stay);
            await events
                .CopyToAsync(Stream.Null, leave.Token)
                .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            return "followed";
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
            when (e
                    is HttpRequestException
                        or WebSocketException
                        or MqttCommunicationException
                        or OperationCanceledException
            )
        {
            // The service may be paused for a dump, or gone.
        }
        finally
        {
            slots.Release();
            _outcomes.AddOrUpdate(outcome, 1, (_, n) => n + 1);
        }
    }

    private async Task<WebApplication> StartMapsAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapGet("/addresses/{east:int}/{north:int}", async (int east, int north) =>
        {
            await Task.Delay(5 + east % 30);
            return (east + north) % 15 == 0
                ? Results.StatusCode(StatusCodes.Status503ServiceUnavailable)
                : Results.Ok(new Address($"{north} Canal Street", $"District {east / 10}"));
        });
        await app.StartAsync();
        return app;
    }
}
