using System.Collections.Concurrent;
using ICSharpCode.SharpZipLib.Checksum;
using Proto;
using Proto.Timers;
using SixLabors.ImageSharp;
using SixLabors.ImageSharp.PixelFormats;

namespace Studio;

public sealed class Upload
{
    public List<byte[]> Chunks { get; } = [];
    public DateTime Touched { get; set; } = DateTime.UtcNow;
    public int Writers { get; set; }
}

/// <summary>Clips that arrive in chunks. One that is idle for a while is given up.</summary>
public sealed class Uploads(Settings settings)
{
    private const int MaxChunk = 16 * 1024;
    private static readonly TimeSpan IdleTime = TimeSpan.FromSeconds(5);

    private readonly ConcurrentDictionary<Guid, Upload> _open = new();

    public static long Checksum(byte[] chunk)
    {
        var crc = new Crc32();
        crc.Update(chunk);
        return crc.Value;
    }

    public IResult Begin()
    {
        var id = Guid.NewGuid();
        _open[id] = new Upload();
        return Results.Created($"/uploads/{id}", null);
    }

    public async Task<IResult> AppendAsync(Guid id, long crc, HttpRequest request)
    {
        if (request.ContentLength is not (> 0 and <= MaxChunk and var length))
            return Results.BadRequest();
        if (!_open.TryGetValue(id, out var upload))
            return Results.NotFound();
        lock (upload)
            upload.Writers++;
        var stored = false;
        try
        {
            var chunk = new byte[length];
            await request.Body.ReadExactlyAsync(chunk, request.HttpContext.RequestAborted);
            if (Checksum(chunk) != crc)
                return Results.UnprocessableEntity();
            lock (upload)
                upload.Chunks.Add(chunk);
            stored = true;
            return Results.NoContent();
        }
        finally
        {
            // The sweep spares an upload for as long as it counts a writer.
            if (stored || settings.Bug != Bug.Uploads)
                lock (upload)
                    (upload.Writers, upload.Touched) = (upload.Writers - 1, DateTime.UtcNow);
        }
    }

    public int? Finish(Guid id)
    {
        if (!_open.TryRemove(id, out var upload))
            return null;
        lock (upload)
            return upload.Chunks.Sum(chunk => chunk.Length);
    }

    public void Sweep()
    {
        foreach (var (id, upload) in _open)
            lock (upload)
                if (upload.Writers == 0 && DateTime.UtcNow - upload.Touched > IdleTime)
                    _open.TryRemove(id, out _);
    }
}

public sealed record TranscodeJob(Guid Clip, string[] Segments);

public sealed record SegmentDone;

public sealed record ReportProgress(TranscodeJob Job);

/// <summary>Runs an actor for each clip, which stops when the last segment is done.</summary>
public sealed class Transcoder(Settings settings, ActorSystem actors)
{
    public ConcurrentDictionary<Guid, string> Progress { get; } = new();

    public IResult Start(Guid clip, int bytes)
    {
        var segments = Enumerable.Range(0, 4 + bytes / 1024).Select(n => $"clips/{clip}/720p/{n:0000}.ts");
        var job = new TranscodeJob(clip, [.. segments]);
        actors.Root.Spawn(Props.FromProducer(() => new TranscodeActor(settings, job, Progress)));
        return Results.Accepted();
    }
}

public sealed class TranscodeActor(
    Settings settings,
    TranscodeJob job,
    ConcurrentDictionary<Guid, string> progress
) : IActor
{
    private static readonly TimeSpan SegmentTime = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan ReportInterval = TimeSpan.FromSeconds(3);

    private CancellationTokenSource? _reporting;
    private int _done;

    public Task ReceiveAsync(IContext context)
    {
        var scheduler = new Scheduler(context.System.Root);
        switch (context.Message)
        {
            case Started:
                var report = new ReportProgress(job);
                _reporting = scheduler.SendRepeatedly(SegmentTime, ReportInterval, context.Self, report);
                scheduler.SendOnce(SegmentTime, context.Self, new SegmentDone());
                break;
            case SegmentDone when ++_done < job.Segments.Length:
                scheduler.SendOnce(SegmentTime, context.Self, new SegmentDone());
                break;
            case SegmentDone:
                context.Stop(context.Self);
                break;
            case ReportProgress { Job: var (clip, segments) }:
                progress[clip] = $"{_done} of {segments.Length}";
                break;
            case Stopping:
                progress.TryRemove(job.Clip, out _);

                // A repeated message outlives the actor that it is sent to.
                if (settings.Bug != Bug.Transcodes)
                    _reporting?.Cancel();
                break;
        }

        return Task.CompletedTask;
    }
}

/// <summary>Draws the blurred stand-ins that a page shows while its pictures load.</summary>
public sealed class Thumbnails(Settings settings)
{
    private const int Height = 24;
    private const int UsualPixels = 32 * Height;

    private readonly ConcurrentQueue<Rgba32[]> _spareCanvases = new();

    public IResult Draw(int picture, int width)
    {
        if (width is < 1 or > 128)
            return Results.BadRequest();
        var canvas = Rent(width * Height);
        try
        {
            for (var i = 0; i < width * Height; i++)
                canvas[i] = new Rgba32((byte)picture, (byte)(i % width * 2), (byte)(i / width * 10));
            using var image = Image.WrapMemory(canvas.AsMemory(0, width * Height), width, Height);
            using var file = new MemoryStream();
            image.SaveAsPng(file);
            return Results.Bytes(file.ToArray(), "image/png");
        }
        finally
        {
            Return(canvas);
        }
    }

    private Rgba32[] Rent(int pixels) =>
        pixels <= UsualPixels && _spareCanvases.TryDequeue(out var spare)
            ? spare
            : new Rgba32[Math.Max(pixels, UsualPixels)];

    private void Return(Rgba32[] canvas)
    {
        // A wide canvas is always made anew, so taking it in adds one to the pool.
        if (canvas.Length == UsualPixels || settings.Bug == Bug.Thumbnails)
            _spareCanvases.Enqueue(canvas);
    }
}

public sealed record Cue(long Sequence, string Text, int[] WordTimes);

/// <summary>Puts the captions of each live channel back in order.</summary>
public sealed class LiveCaptions(Settings settings)
{
    public const int Channels = 2;
    private const int MaxWaiting = 8;

    private readonly Track[] _tracks = [.. Enumerable.Range(0, Channels).Select(_ => new Track())];

    public string OnScreen(int channel) => _tracks[channel].Shown;

    public void Receive(int channel, Cue cue)
    {
        var track = _tracks[channel];
        lock (track)
        {
            if (track.Next == 0)
                track.Next = cue.Sequence;
            if (cue.Sequence >= track.Next)
                track.Waiting[cue.Sequence] = cue;

            // A cue that was lost never comes, and holds up all that follow it.
            if (track.Waiting.Count > MaxWaiting && settings.Bug != Bug.Captions)
                track.Next = track.Waiting.Keys.First();
            for (; track.Waiting.Remove(track.Next, out var due); track.Next++)
                track.Shown = due.Text;
        }
    }

    private sealed class Track
    {
        public readonly SortedDictionary<long, Cue> Waiting = [];
        public long Next;
        public string Shown = "";
    }
}
