using System.Reflection;
using Hangfire;
using Hangfire.MemoryStorage;
using Prometheus;
using Serilog;
using Serilog.Core;
using Serilog.Events;

namespace Reported6;

/// <summary>A scan keeps retrying a file that is no assembly. Each failure leaves a load context behind.</summary>
public sealed class FailedPluginLoads(bool repaired) : ICase
{
    private static readonly string Candidate = Path.Combine(AppContext.BaseDirectory, "Reported6.deps.json");

    public void Step()
    {
        for (var scan = 0; scan < 300; scan++)
            TryLoadPlugin(Candidate);
    }

    private Assembly? TryLoadPlugin(string path)
    {
        try
        {
            // This rejects the file before a context is made for it.
            if (repaired)
                AssemblyName.GetAssemblyName(path);
            return Assembly.LoadFile(path);
        }
        catch (BadImageFormatException)
        {
            return null;
        }
    }
}

/// <summary>A gauge is labelled with values that never recur, and keeps a series for each.</summary>
public sealed class GaugeLabelValues(bool repaired) : ICase
{
    private int _trades;

    public void Step()
    {
        for (var i = 0; i < 1000; i++)
            PublishPrice($"STOCK{i % 20}", repaired ? "latest" : $"T{_trades++}", 100 + i % 7);
    }

    private static void PublishPrice(string symbol, string trade, double price) =>
        Metrics
            .CreateGauge("stock_price", "The traded price.", "symbol", "trade")
            .WithLabels(symbol, trade)
            .Set(price);
}

/// <summary>Each job builds an asynchronous logger, whose worker thread waits until it is disposed.</summary>
public sealed class AsyncLoggerPerJob(bool repaired) : ICase
{
    public void Step()
    {
        for (var job = 0; job < 20; job++)
        {
            var log = CreateJobLogger(job);
            for (var row = 0; row < 20; row++)
                log.Information("Imported row {Row}", row);
            if (repaired)
                log.Dispose();
        }
    }

    private static Logger CreateJobLogger(int job) =>
        new LoggerConfiguration()
            .Enrich.WithProperty("Job", job)
            .WriteTo.Async(to => to.Sink(new DiscardingSink()))
            .CreateLogger();

    private sealed class DiscardingSink : ILogEventSink
    {
        public void Emit(LogEvent entry) => entry.RenderMessage(TextWriter.Null);
    }
}

/// <summary>Failed jobs never expire, and the storage that keeps them is the process's memory.</summary>
public sealed class FailedJobsInMemory : ICase
{
    private const int Batch = 40;
    private static readonly SemaphoreSlim Attempted = new(0);
    private readonly BackgroundJobServer _server;
    private readonly BackgroundJobClient _client;

    public FailedJobsInMemory()
    {
        var storage = new MemoryStorage();
        _client = new BackgroundJobClient(storage);
        _server = new BackgroundJobServer(new BackgroundJobServerOptions { WorkerCount = 2 }, storage);
    }

    public void Step()
    {
        for (var i = 0; i < Batch; i++)
            EnqueueReceipt($"customer{i}");
        for (var i = 0; i < Batch; i++)
            Attempted.Wait();
    }

    [AutomaticRetry(Attempts = 0)]
    public static void SendReceipt(string address)
    {
        Attempted.Release();
        throw new FormatException($"{address} has no domain.");
    }

    private void EnqueueReceipt(string address) => _client.Enqueue(() => SendReceipt(address));
}
