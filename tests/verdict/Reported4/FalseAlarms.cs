using ClosedXML.Excel;
using Ganss.Xss;
using Microsoft.Extensions.Caching.Memory;
using Ninject;
using SixLabors.ImageSharp;
using SixLabors.ImageSharp.PixelFormats;
using SixLabors.ImageSharp.Processing;
using StackExchange.Profiling;
using StackExchange.Profiling.Storage;

namespace Reported4;

/// <summary>Each sanitizer leaves much garbage, and nothing else.</summary>
public sealed class SanitizerPerComment : ICase
{
    public void Step()
    {
        for (var i = 0; i < 400; i++)
            new HtmlSanitizer().Sanitize($"<p style='color: red' onclick='vote()'>Comment <b>{i}</b></p>");
    }
}

/// <summary>The static table of column letters outlives each workbook, but has a fixed size.</summary>
public sealed class WorkbookExports : ICase
{
    private int _exports;

    public void Step()
    {
        using var workbook = new XLWorkbook();
        var sheet = workbook.AddWorksheet("Sales");
        _exports++;
        for (var row = 1; row <= 800; row++)
        {
            sheet.Cell(row, "A").Value = $"Order {_exports}-{row}";
            sheet.Cell(row, "B").Value = row * 1.5;
            sheet.Cell(row, "C").Value = DateTime.UnixEpoch.AddDays(row);
        }

        workbook.SaveAs(new MemoryStream());
    }
}

/// <summary>Each request's profile is kept for a fixed time: half an hour in the report, three seconds here.</summary>
public sealed class RetainedProfiles : ICase
{
    private readonly MiniProfilerOptions _options = new()
    {
        Storage = new MemoryCacheStorage(
            new MemoryCache(
                new MemoryCacheOptions { ExpirationScanFrequency = TimeSpan.FromMilliseconds(100) }
            ),
            TimeSpan.FromSeconds(3)
        ),
    };

    public void Step()
    {
        for (var i = 0; i < 300; i++)
        {
            var profiler = _options.StartProfiler($"/orders/{i}")!;
            profiler.Step("Load order")?.Stop();
            profiler.Stop();
            if (i % 30 == 0)
                Thread.Sleep(120);
        }
    }
}

/// <summary>The cache subscribes to each block's Disposed event for good, but that only makes the block hold the cache.</summary>
public sealed class NinjectActivationBlocks : ICase
{
    private readonly StandardKernel _kernel = new(
        new NinjectSettings { LoadExtensions = false, CachePruningInterval = TimeSpan.FromMilliseconds(500) }
    );

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
        {
            using var request = _kernel.BeginBlock();
            request.Get<BasketController>();
        }

        // The kernel prunes its weak references on a timer, and only after a collection.
        GC.Collect();
        Thread.Sleep(800);
    }

    public sealed class BasketStore;

    public sealed record BasketController(BasketStore Store);
}

/// <summary>The library's own allocator keeps the buffers of disposed images, a few for each size.</summary>
public sealed class ThumbnailBufferPool : ICase
{
    private readonly Random _uploads = new(4);

    public void Step()
    {
        for (var i = 0; i < 4; i++)
        {
            using var image = new Image<Rgba32>(_uploads.Next(200, 1400), _uploads.Next(200, 1000));
            image.Mutate(picture => picture.Resize(160, 0));
            image.SaveAsPng(Stream.Null);
        }
    }
}
