using Microsoft.AspNetCore.SignalR.Client;

namespace Shop;

/// <summary>
/// Uneven load: spells of one to five seconds at 0 to 120 requests a second, bursts, and visitors to the hub.
/// The variable SEED picks the pattern.
/// </summary>
sealed class Driver(TimeSpan duration)
{
    const int TickMilliseconds = 100;
    const int MostInFlight = 60;
    static readonly int[] RequestsPerTick = [0, 2, 4, 4, 8, 12];

    readonly CancellationTokenSource _end = new(duration);
    readonly SemaphoreSlim _room = new(MostInFlight);
    readonly Random _pattern = new(int.Parse(Environment.GetEnvironmentVariable("SEED") ?? "1"));
    readonly HttpClient _http = new()
    {
        BaseAddress = new Uri(Program.ServiceUrl),
        Timeout = TimeSpan.FromSeconds(120),
    };
    int _sent;
    int _succeeded;

    public async Task Run()
    {
        while (!_end.IsCancellationRequested)
        {
            int perTick = RequestsPerTick[_pattern.Next(RequestsPerTick.Length)];
            int ticks = _pattern.Next(10, 50);
            if (_pattern.Next(5) == 0)
                Send(_pattern.Next(20, 80));
            for (int tick = 0; tick < ticks && !_end.IsCancellationRequested; tick++)
            {
                Send(perTick);
                if (_pattern.Next(20) < perTick && _room.CurrentCount > 0)
                    _ = Visit();
                await Task.Delay(TickMilliseconds);
            }
        }
        Console.WriteLine($"sent {_sent}, ok {_succeeded}");
    }

    void Send(int count)
    {
        _sent += count;
        for (int i = 0; i < count; i++)
            _ = Request();
    }

    // Neither this nor Visit is awaited, so a failure ends only that request or visit.
    async Task Request()
    {
        if (!_room.Wait(0))
            return;
        try
        {
            int id = Random.Shared.Next(1, ShopDb.OrderCount + 1);
            using var response = await _http.GetAsync("/orders/" + id, _end.Token);
            if (response.IsSuccessStatusCode)
                Interlocked.Increment(ref _succeeded);
        }
        finally
        {
            _room.Release();
        }
    }

    async Task Visit()
    {
        await using var connection = new HubConnectionBuilder().WithUrl(Program.ServiceUrl + "/hub").Build();
        await connection.StartAsync(_end.Token);
        await Task.Delay(Random.Shared.Next(2000, 12000), _end.Token);
    }
}
