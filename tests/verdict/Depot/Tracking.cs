using System.Reactive.Linq;
using System.Reactive.Subjects;
using System.Text;
using System.Threading.Channels;

namespace Depot;

public sealed record Scan(string Barcode, int Zone);

public sealed class ScanFeed : IDisposable
{
    private readonly ISubject<Scan> _scans = Subject.Synchronize(new Subject<Scan>());
    private readonly IDisposable _rescanCounter;
    private int _rescans;

    public ScanFeed(Settings settings)
    {
        // Bug "groups": the group of a barcode is never closed.
        var byBarcode =
            settings.Bug == Bug.Groups
                ? _scans.GroupBy(scan => scan.Barcode)
                : _scans.GroupByUntil(scan => scan.Barcode, _ => Observable.Timer(TimeSpan.FromSeconds(4)));
        _rescanCounter = byBarcode
            .SelectMany(group => group.Skip(1))
            .Subscribe(_ => Interlocked.Increment(ref _rescans));
    }

    public IObservable<Scan> Scans => _scans;

    public int Rescans => _rescans;

    public void Publish(Scan scan) => _scans.OnNext(scan);

    public void Dispose() => _rescanCounter.Dispose();
}

/// <summary>Sends a zone's scans as server-sent events until the client leaves.</summary>
public sealed class TrackingStream(Settings settings, ScanFeed feed)
{
    public async Task StreamScansAsync(int zone, HttpResponse response)
    {
        var gone = response.HttpContext.RequestAborted;
        var watcher = new ZoneWatcher(zone);
        var subscription = feed.Scans.Subscribe(watcher.Offer);
        try
        {
            response.ContentType = "text/event-stream";
            await response.Body.FlushAsync(gone);
            await foreach (var scan in watcher.Pending.Reader.ReadAllAsync(gone))
                await response.Body.WriteAsync(watcher.Encode(scan), gone);
        }
        catch (OperationCanceledException)
        {
            // Bug "watchers": this return skips the clean-up.
            if (settings.Bug == Bug.Watchers)
                return;
        }

        subscription.Dispose();
    }
}

public sealed class ZoneWatcher(int zone)
{
    private readonly byte[] _frame = new byte[16 * 1024];

    public Channel<Scan> Pending { get; } =
        Channel.CreateBounded<Scan>(
            new BoundedChannelOptions(32) { FullMode = BoundedChannelFullMode.DropOldest }
        );

    public ReadOnlyMemory<byte> Encode(Scan scan) =>
        _frame.AsMemory(0, Encoding.UTF8.GetBytes($"data: {scan.Barcode}\n\n", _frame));

    public void Offer(Scan scan)
    {
        if (scan.Zone == zone)
            Pending.Writer.TryWrite(scan);
    }
}
