using Jint;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.IO;
using Serilog;

namespace Reported1;

/// <summary>The stream pool keeps as many blocks as the largest export needed.</summary>
public sealed class RecyclableStreamPool : ICase
{
    private static readonly RecyclableMemoryStreamManager Streams = new();
    private static readonly int[] ExportMegabytes = [2, 5, 9, 12, 7, 12, 3, 10];
    private int _exports;

    public void Step()
    {
        var page = new byte[64 * 1024];
        var pages = ExportMegabytes[_exports++ % ExportMegabytes.Length] * 16;
        using var stream = Streams.GetStream("export");
        for (var i = 0; i < pages; i++)
            stream.Write(page);
    }
}

/// <summary>Expired entries stay until activity starts a scan, at most once in each scan period.</summary>
public sealed class CacheExpiresOnScan : ICase
{
    private readonly MemoryCache _quotes = new(
        new MemoryCacheOptions { ExpirationScanFrequency = TimeSpan.FromSeconds(5) }
    );

    public void Step()
    {
        for (var i = 0; i < 400; i++)
            _quotes.Set(Guid.NewGuid(), new decimal[50], TimeSpan.FromSeconds(1));
        Thread.Sleep(1000);
    }
}

/// <summary>Interpolated messages fill the template cache, which is emptied at 1,000 entries.</summary>
public sealed class SerilogTemplateCache : ICase
{
    private readonly ILogger _log = new LoggerConfiguration().CreateLogger();
    private int _polls;

    public void Step()
    {
        for (var i = 0; i < 140; i++)
            _log.Information(
                $"Poll {_polls++} of the work queue finished at {DateTime.UtcNow:O} with nothing to do"
            );
    }
}

/// <summary>An undisposed token source with a timeout lives only until its timer fires.</summary>
public sealed class UndisposedTimeouts : ICase
{
    public void Step()
    {
        for (var i = 0; i < 2000; i++)
            FetchFlags(new CancellationTokenSource(TimeSpan.FromSeconds(2)).Token);
        Thread.Sleep(700);
    }

    private static void FetchFlags(CancellationToken timeout) => timeout.ThrowIfCancellationRequested();
}

/// <summary>An engine for each evaluation makes much garbage and keeps none of it.</summary>
public sealed class JintEnginePerCall : ICase
{
    public void Step()
    {
        for (var i = 0; i < 150; i++)
            new Engine().Evaluate($"JSON.stringify([1, 2, {i}].map(n => Math.sqrt(n)))").ToObject();
    }
}
