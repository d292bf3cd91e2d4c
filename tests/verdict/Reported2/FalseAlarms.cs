using System.Collections.Concurrent;
using System.Net;
using System.Threading.Tasks.Dataflow;
using LiteDB;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;

namespace Reported2;

/// <summary>Kestrel's pool keeps the blocks of its busiest moment after the connections have gone.</summary>
public sealed class KestrelPoolAfterPeak : ICase
{
    private static readonly int[] Visitors = [10, 30, 60, 90, 40, 90, 20];
    private readonly WebApplication _app;
    private int _waves;

    public KestrelPoolAfterPeak()
    {
        var builder = WebApplication.CreateEmptyBuilder(new());
        builder.WebHost.UseKestrelCore().ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0));
        _app = builder.Build();
        _app.Run(async http =>
        {
            await Task.Delay(200);
            await http.Request.Body.CopyToAsync(Stream.Null);
        });
        _app.StartAsync().GetAwaiter().GetResult();
    }

    public void Step()
    {
        var upload = new byte[100_000];
        using (var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }))
        {
            var visitors = Enumerable.Range(0, Visitors[_waves++ % Visitors.Length]);
            Task.WaitAll(
                visitors.Select(_ => client.PostAsync(_app.Urls.First(), new ByteArrayContent(upload)))
            );
        }

        Thread.Sleep(100);
    }
}

/// <summary>After a peek, dequeued items stay in their segment until the segment is used up.</summary>
public sealed class PeekedQueueSegment : ICase
{
    private readonly ConcurrentQueue<PendingOrder> _orders = new();

    public PeekedQueueSegment()
    {
        // An opening rush leaves a tail segment of 2,048 slots.
        for (var i = 0; i < 2100; i++)
            _orders.Enqueue(new PendingOrder(i, []));
        while (_orders.TryDequeue(out _)) { }
    }

    public void Step()
    {
        for (var i = 0; i < 450; i++)
        {
            _orders.Enqueue(new PendingOrder(i, new long[100]));
            if (_orders.TryPeek(out var next) && next.Id == i)
                _orders.TryDequeue(out _);
        }
    }
}

public sealed record PendingOrder(int Id, long[] Fills);

/// <summary>Interpolated formats fill the logging formatter cache, which stops at 1,024 entries.</summary>
public sealed class LogFormatterCache : ICase
{
    private readonly ILogger _log = NullLogger.Instance;
    private int _batches;

    public void Step()
    {
        for (var i = 0; i < 220; i++)
            _log.LogDebug(
                $"Batch {_batches++} from {DateTime.UtcNow:O} had {{Rows}} rows in {{Table}}",
                i,
                "orders"
            );
    }
}

/// <summary>Blocks that are never completed are collected; only a debugger's task list kept them.</summary>
public sealed class AbandonedBufferBlocks : ICase
{
    public void Step()
    {
        for (var i = 0; i < 3000; i++)
        {
            var replies = new BufferBlock<string>();
            replies.Post($"reply {i}");
        }
    }
}

/// <summary>The page cache grows to the working set of the queries and stays there.</summary>
public sealed class LiteDbPageCache : ICase
{
    private const int Folders = 4;
    private const int PerFolder = 500;
    private readonly LiteDatabase _mail;
    private int _visits;

    public LiteDbPageCache()
    {
        var file = new MemoryStream();
        using (var writer = new LiteDatabase(file))
        {
            var messages = Enumerable
                .Range(0, Folders * PerFolder)
                .Select(id => new BsonDocument { ["_id"] = id, ["Body"] = new string('m', 3000) });
            writer.GetCollection("messages").Insert(messages);
            writer.Checkpoint();
        }

        _mail = new LiteDatabase(file);
    }

    public void Step()
    {
        var first = _visits++ % Folders * PerFolder;
        _ = _mail
            .GetCollection("messages")
            .Find(BsonExpression.Create("_id BETWEEN @0 AND @1", first, first + PerFolder - 1))
            .ToList();
    }
}
