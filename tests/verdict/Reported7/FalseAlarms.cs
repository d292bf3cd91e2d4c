using System.Net;
using Lucene.Net.Analysis.Standard;
using Lucene.Net.Documents;
using Lucene.Net.Index;
using Lucene.Net.Store;
using Lucene.Net.Util;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Mvc;
using Microsoft.ClearScript.V8;
using Microsoft.Extensions.DependencyInjection;
using RestSharp;
using Sentry.Extensibility;
using Sentry.Protocol.Envelopes;

namespace Reported7;

/// <summary>An index writer buffers documents up to its limit, and then flushes them to disk.</summary>
public sealed class BufferedIndexWriter : ICase
{
    private const LuceneVersion Version = LuceneVersion.LUCENE_48;
    private readonly Random _random = new(1);
    private readonly IndexWriter _writer = new(
        FSDirectory.Open(Scratch.CreateFolder()),
        new IndexWriterConfig(Version, new StandardAnalyzer(Version))
        {
            RAMBufferSizeMB = 2,
            MergeScheduler = new SerialMergeScheduler(),
        }
    );

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            var sku = $"sku-{_random.Next(3000)}";
            var words = Enumerable.Range(0, 30).Select(_ => $"word{_random.Next(50_000)}");
            _writer.UpdateDocument(
                new Term("sku", sku),
                new Document
                {
                    new StringField("sku", sku, Field.Store.YES),
                    new TextField("description", string.Join(' ', words), Field.Store.NO),
                }
            );
        }
    }
}

/// <summary>MVC caches the attributes of a model, but once, and not for each request.</summary>
public sealed class BoundModelMetadata : ICase
{
    private readonly HttpClient _client = new(new SocketsHttpHandler { UseProxy = false });

    public BoundModelMetadata()
    {
        var builder = LoopbackSite.CreateBuilder();
        builder.Services.AddControllers().AddApplicationPart(typeof(OrdersController).Assembly);
        var site = builder.Build();
        site.MapControllers();
        _client.BaseAddress = LoopbackSite.Start(site);
    }

    public void Step()
    {
        for (var i = 0; i < 200; i++)
            _client.GetStringAsync($"orders?customer={Guid.NewGuid()}&page={i}").Wait();
    }
}

public sealed record OrderFilter(string Customer, string? Status, int? Page);

[ApiController]
public sealed class OrdersController : ControllerBase
{
    [HttpGet("orders")]
    public OrderFilter Find([FromQuery] OrderFilter filter) => filter;
}

/// <summary>One client and one request fetch page after page. The pages are only garbage.</summary>
public sealed class ReusedRestRequest : ICase
{
    private readonly RestClient _client;
    private readonly RestRequest _request = new();
    private int _page;

    public ReusedRestRequest()
    {
        var site = LoopbackSite.CreateBuilder().Build();
        site.MapGet("pages/{number}", (int number) => new string('p', 60_000) + number);
        _client = new RestClient(LoopbackSite.Start(site)) { Proxy = new WebProxy() };
    }

    public void Step()
    {
        for (var i = 0; i < 50; i++)
        {
            _request.Resource = $"pages/{_page++}";
            if (_client.Get(_request).Content.Length < 60_000)
                throw new InvalidOperationException("The page is incomplete.");
        }
    }
}

/// <summary>V8 holds the arguments of a call until its own collector runs.</summary>
public sealed class HostObjectsInV8 : ICase
{
    private readonly V8ScriptEngine _engine = new();

    public HostObjectsInV8() =>
        _engine.Execute(
            """
            function quote(parcel) {
              const rates = Array.from({ length: 40 }, (_, zone) => ({ zone, price: 4 + zone / 2 }));
              return rates[parcel.Zone].price * parcel.Weight;
            }
            """
        );

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            _engine.Invoke("quote", new Parcel($"parcel-{i}", i % 40, 1 + i % 9));
    }

    public sealed record Parcel(string Label, int Zone, double Weight);
}

/// <summary>A consumer's breadcrumbs stay in the root scope, which keeps only the last hundred.</summary>
public sealed class BreadcrumbsInRootScope : ICase
{
    private int _handled;

    public BreadcrumbsInRootScope() =>
        SentrySdk.Init(options =>
        {
            options.Dsn = "http://unused@sentry.invalid/1";
            options.Transport = new MockTransport();
        });

    public void Step()
    {
        for (var i = 0; i < 40; i++)
            SentrySdk.AddBreadcrumb(
                $"Handled message {++_handled}",
                category: "consumer",
                data: new Dictionary<string, string> { ["id"] = Guid.NewGuid().ToString() }
            );
        SentrySdk.CaptureMessage("A message was rejected.");
        SentrySdk.Flush();
    }

    private sealed class MockTransport : ITransport
    {
        public Task SendEnvelopeAsync(Envelope envelope, CancellationToken token) =>
            envelope.SerializeAsync(Stream.Null, null, token);
    }
}

internal static class LoopbackSite
{
    public static WebApplicationBuilder CreateBuilder()
    {
        var builder = WebApplication.CreateEmptyBuilder(new WebApplicationOptions());
        builder.WebHost.UseKestrelCore().ConfigureKestrel(server => server.Listen(IPAddress.Loopback, 0));
        builder.Services.AddRouting();
        return builder;
    }

    public static Uri Start(WebApplication site)
    {
        site.StartAsync().Wait();
        return new Uri(site.Urls.Single());
    }
}
