using System.Collections.Concurrent;
using System.Runtime.Caching;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

namespace Reported2;

/// <summary>The EventSource provider links every logger that it makes into a list, and caches none.</summary>
public sealed class EventSourceLoggers(bool repaired) : ICase
{
    private readonly ServiceProvider _services = new ServiceCollection()
        .AddLogging(logging => logging.AddEventSourceLogger())
        .BuildServiceProvider();

    public void Step()
    {
        for (var i = 0; i < 3000; i++)
            LogHealthProbe();
    }

    private void LogHealthProbe()
    {
        var logger = repaired
            ? _services.GetRequiredService<ILoggerFactory>().CreateLogger("Health")
            : _services.GetRequiredService<ILoggerProvider>().CreateLogger("Health");
        logger.LogDebug("Probe passed");
    }
}

/// <summary>A cache is "cleared" by replacing it; the old one stays alive through its timers and handlers.</summary>
public sealed class ReplacedRuntimeCache(bool repaired) : ICase
{
    private MemoryCache _pages = new("pages");

    public void Step()
    {
        for (var publish = 0; publish < 8; publish++)
        {
            ClearPages();
            for (var i = 0; i < 60; i++)
                _pages.Set(
                    $"/articles/{i}",
                    new RenderedPage(new string('p', 400)),
                    ObjectCache.InfiniteAbsoluteExpiration
                );
        }
    }

    private void ClearPages()
    {
        var old = Interlocked.Exchange(ref _pages, new MemoryCache("pages"));
        if (repaired)
            old.Dispose();
    }
}

public sealed record RenderedPage(string Html);

/// <summary>Items that point back at their bag's owner keep the bag alive through the thread's local storage.</summary>
public sealed class BagWithBackReference(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 300; i++)
            TraceCheckout();
    }

    private void TraceCheckout()
    {
        var trace = new CheckoutTrace();
        foreach (var operation in (string[])["price", "reserve", "charge"])
            trace.Spans.Add(new CheckoutSpan(trace, operation, DateTime.UtcNow));
        if (repaired)
            trace.Spans.Clear();
    }
}

public sealed class CheckoutTrace
{
    public ConcurrentBag<CheckoutSpan> Spans { get; } = [];
}

public sealed record CheckoutSpan(CheckoutTrace Trace, string Operation, DateTime Start);
