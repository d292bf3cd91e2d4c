using System.Diagnostics.Tracing;
using DocumentFormat.OpenXml;
using DocumentFormat.OpenXml.Packaging;
using DocumentFormat.OpenXml.Validation;
using DocumentFormat.OpenXml.Wordprocessing;
using LazyCache;
using Microsoft.Extensions.Caching.Memory;
using Nerdbank.Streams;
using OfficeOpenXml;

namespace Reported8;

/// <summary>Each channel makes a trace source, which a static list knows only weakly, and prunes.</summary>
public sealed class TraceSourcePerChannel : ICase
{
    private readonly MultiplexingStream _client;
    private readonly MultiplexingStream _server;

    public TraceSourcePerChannel()
    {
        var (near, far) = FullDuplexStream.CreatePair();
        var options = new MultiplexingStream.Options { ProtocolMajorVersion = 3 };
        _client = MultiplexingStream.Create(near, options);
        _server = MultiplexingStream.Create(far, options);
    }

    public void Step()
    {
        for (var i = 0; i < 200; i++)
            Transfer().GetAwaiter().GetResult();
    }

    private async Task Transfer()
    {
        var offer = _client.OfferChannelAsync("upload");
        using var receiver = await _server.AcceptChannelAsync("upload");
        using var sender = await offer;
        await sender.Output.WriteAsync(new byte[256]);
        var read = await receiver.Input.ReadAsync();
        receiver.Input.AdvanceTo(read.Buffer.End);
    }
}

/// <summary>Static caches describe each kind of element, of which there are only so many.</summary>
public sealed class OpenXmlElementMetadata : ICase
{
    private readonly byte[] _file = CreateFile();

    public void Step()
    {
        for (var i = 0; i < 10; i++)
        {
            using var document = WordprocessingDocument.Open(new MemoryStream(_file), false);
            _ = new OpenXmlValidator().Validate(document).Count();
            _ = document.MainDocumentPart!.Document.InnerText;
        }
    }

    private static byte[] CreateFile()
    {
        using var file = new MemoryStream();
        using (var document = WordprocessingDocument.Create(file, WordprocessingDocumentType.Document))
        {
            var clauses = Enumerable
                .Range(0, 100)
                .Select(i => new Paragraph(new Run(new RunProperties(new Bold()), new Text($"Clause {i}"))));
            document.AddMainDocumentPart().Document = new Document(new Body(clauses));
        }

        return file.ToArray();
    }
}

/// <summary>Cell stores have finalizers, which delay the collection of a disposed workbook.</summary>
public sealed class FinalizableCellStores : ICase
{
    public void Step()
    {
        for (var i = 0; i < 10; i++)
        {
            using var package = new ExcelPackage();
            var sheet = package.Workbook.Worksheets.Add("Stock");
            for (var row = 1; row <= 500; row++)
            {
                sheet.Cells[row, 1].Value = $"Article {row}";
                sheet.Cells[row, 2].Value = row * 3;
            }

            _ = package.GetAsByteArray();
        }
    }
}

/// <summary>An eviction callback loads the entry again. Each entry replaces the one before it.</summary>
public sealed class SelfRefreshingEntries : ICase
{
    private readonly CachingService _cache = new();

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
            _ = GetPrices($"{i % 40}");
        Thread.Sleep(300);
    }

    private string[] GetPrices(string division)
    {
        var options = new LazyCacheEntryOptions().SetAbsoluteExpiration(
            TimeSpan.FromMilliseconds(250),
            ExpirationMode.ImmediateEviction
        );
        options.RegisterPostEvictionCallback(Refresh);
        return _cache.GetOrAdd(division, () => LoadPrices(division), options);
    }

    private void Refresh(object key, object? value, EvictionReason reason, object? state)
    {
        if (reason is EvictionReason.Expired or EvictionReason.TokenExpired)
            _ = GetPrices((string)key);
    }

    private static string[] LoadPrices(string division) =>
        [.. Enumerable.Range(0, 200).Select(article => $"{division}/{article}: 9.90")];
}

/// <summary>A listener gets new arguments for each thread-pool event, which become garbage.</summary>
public sealed class ThreadPoolEventArguments : ICase
{
    private readonly PoolListener _listener = new();

    public void Step()
    {
        Task.WaitAll(Enumerable.Range(0, 2000).Select(i => Task.Run(() => $"{i}".GetHashCode())));
        _ = _listener.Events;
    }

    private sealed class PoolListener : EventListener
    {
        private const EventKeywords ThreadPoolAndTransfer = (EventKeywords)0x12;
        private long _events;

        public long Events => Interlocked.Read(ref _events);

        protected override void OnEventSourceCreated(EventSource source)
        {
            if (source.Name == "System.Diagnostics.Eventing.FrameworkEventSource")
                EnableEvents(source, EventLevel.Verbose, ThreadPoolAndTransfer);
        }

        protected override void OnEventWritten(EventWrittenEventArgs eventData) =>
            Interlocked.Increment(ref _events);
    }
}
