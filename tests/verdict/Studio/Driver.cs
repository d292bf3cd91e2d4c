using System.Collections.Concurrent;

namespace Studio;

/// <summary>Makes uneven load, and plays the cold storage on the next port.</summary>
public sealed class Driver(int port, int seed)
{
    private const int MaxSeconds = 900;
    private static readonly int[] RequestsPerTick = [0, 1, 2, 3, 5, 7];
    private static readonly string[] Words =
    [
        .. "council budget festival school transport weather market election housing river".Split(' '),
        .. "opens delays approves warns plans after before local new record city night".Split(' '),
    ];

    private readonly Random _random = new(seed);
    private readonly SemaphoreSlim _slots = new(60);
    private readonly ConcurrentDictionary<string, int> _outcomes = new();

    // Numbers start from the clock, so that those of a later run follow those of an earlier one.
    private readonly long[] _cues = [.. Enumerable.Repeat(DateTime.UtcNow.Ticks, LiveCaptions.Channels)];
    private readonly HttpClient _http = new(
        new SocketsHttpHandler { UseProxy = false, PooledConnectionLifetime = TimeSpan.FromSeconds(15) }
    )
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
    };

    public async Task RunAsync(int seconds)
    {
        await using var storage = await StartStorageAsync();
        using var end = new CancellationTokenSource(TimeSpan.FromSeconds(Math.Min(seconds, MaxSeconds)));
        while (!end.IsCancellationRequested)
        {
            // A spell lasts one to four seconds, and now and then opens with a burst.
            var perTick = RequestsPerTick[_random.Next(RequestsPerTick.Length)];
            SendRequests(_random.Next(5) == 0 ? _random.Next(15, 40) : 0);
            for (var ticks = _random.Next(10, 40); ticks > 0 && !end.IsCancellationRequested; ticks--)
            {
                SendRequests(perTick);
                if (_random.Next(20) < perTick)
                    _ = UploadAsync(NextChunks(), fate: _random.Next(10));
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
            var request = NextRequest($"/stories/{_random.Next(Drafts.Stories)}");
            _ = AttemptAsync(async () =>
            {
                using var response = await _http.SendAsync(request);
                return $"{(int)response.StatusCode}";
            });
        }
    }

    private HttpRequestMessage NextRequest(string story) =>
        _random.Next(100) switch
        {
            < 14 => new(HttpMethod.Put, $"{story}/draft") { Content = JsonContent.Create(NextEdit()) },
            < 22 => new(HttpMethod.Post, $"{story}/undo"),
            < 23 => new(HttpMethod.Post, $"{story}/redo"),
            < 27 => new(HttpMethod.Get, $"{story}/page"),
            < 45 => new(HttpMethod.Get, $"{story}/page?{NextCampaign()}"),
            < 57 => new(HttpMethod.Post, $"{story}/publish"),
            < 63 => new(HttpMethod.Get, $"{story}/export?columns={_random.Next(20, 80)}"),
            < 73 => new(HttpMethod.Post, "/wire")
            {
                Content = JsonContent.Create(new WireItem(NextText(6), NextText(_random.Next(60, 160)))),
            },
            < 74 => new(HttpMethod.Get, "/board"),
            < 75 => new(HttpMethod.Get, "/transcodes"),
            < 81 => new(HttpMethod.Get, $"/thumbnails/{_random.Next(256)}?width=32"),
            < 84 => new(HttpMethod.Get, $"/thumbnails/{_random.Next(256)}?width={_random.Next(40, 100)}"),
            < 86 => new(HttpMethod.Get, $"/channels/{_random.Next(LiveCaptions.Channels)}/captions"),
            _ => NextCue(_random.Next(LiveCaptions.Channels)),
        };

    private string NextText(int words) => string.Join(' ', _random.GetItems(Words, words));

    private Edit NextEdit() =>
        new(string.Join('\n', Enumerable.Range(0, _random.Next(3, 9)).Select(_ => $"<p>{NextText(30)}</p>")));

    private string NextCampaign() =>
        $"utm_source=newsletter&utm_campaign={NextText(1)}&click={_random.GetHexString(160)}";

    private HttpRequestMessage NextCue(int channel)
    {
        // Now and then a cue is lost on the way.
        var sequence = _cues[channel] += _random.Next(12) == 0 ? 2 : 1;
        var words = _random.Next(20, 60);
        int[] times = [.. Enumerable.Range(0, words).Select(word => word * 300 + _random.Next(100))];
        return new(HttpMethod.Post, $"/channels/{channel}/captions")
        {
            Content = JsonContent.Create(new Cue(sequence, NextText(words), times)),
        };
    }

    private byte[][] NextChunks()
    {
        byte[][] chunks = [.. Enumerable.Range(0, 3).Select(_ => new byte[_random.Next(2_000, 6_000)])];
        Array.ForEach(chunks, _random.NextBytes);
        return chunks;
    }

    // Of ten uploads, two have a damaged last chunk and one is never finished.
    private Task UploadAsync(byte[][] chunks, int fate) =>
        AttemptAsync(async () =>
        {
            using var created = await _http.PostAsync("/uploads", null);
            var upload = created.Headers.Location;
            foreach (var chunk in chunks)
            {
                await Task.Delay(150);
                var crc = Uploads.Checksum(chunk) + (fate < 2 && chunk == chunks[^1] ? 1 : 0);
                using var stored = await _http.PatchAsync($"{upload}?crc={crc}", new ByteArrayContent(chunk));
                if (!stored.IsSuccessStatusCode)
                    return "damaged";
            }

            if (fate == 2)
                return "abandoned";
            using var finished = await _http.PostAsync($"{upload}/finish", null);
            return finished.IsSuccessStatusCode ? "uploaded" : "expired";
        });

    private async Task AttemptAsync(Func<Task<string>> attempt)
    {
        if (!_slots.Wait(0))
            return;
        var outcome = "unanswered";
        try
        {
            outcome = await attempt();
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

    private async Task<WebApplication> StartStorageAsync()
    {
        var app = Hosting.CreateSilent(port + 1).Build();
        app.MapPost("/volumes", (HttpRequest request) => request.Body.CopyToAsync(Stream.Null));
        await app.StartAsync();
        return app;
    }
}
