using System.Diagnostics.Metrics;
using Microsoft.ApplicationInsights;
using Microsoft.ApplicationInsights.Extensibility;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Kiota.Abstractions.Authentication;
using Microsoft.Kiota.Http.HttpClientLibrary;

namespace Reported5;

/// <summary>An adapter that borrows its HttpClient never disposes its ActivitySource. No request is sent.</summary>
public sealed class KiotaAdapterPerRequest(bool repaired) : ICase
{
    private static readonly HttpClient Http = new();
    private readonly HttpClientRequestAdapter? _shared = repaired ? CreateAdapter() : null;

    public void Step()
    {
        for (var i = 0; i < 1000; i++)
        {
            using var own = repaired ? null : CreateAdapter();
            (own ?? _shared)!.BaseUrl = "http://127.0.0.1/catalog";
        }
    }

    private static HttpClientRequestAdapter CreateAdapter() =>
        new(new AnonymousAuthenticationProvider(), httpClient: Http);
}

/// <summary>A meter that is not disposed stays in a global list, with its instruments.</summary>
public sealed class MeterPerImport(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 200; i++)
            ImportBatch(i);
    }

    private void ImportBatch(int rows)
    {
        var meter = new Meter("Catalog.Import");
        meter.CreateCounter<int>("rows").Add(rows);
        if (repaired)
            meter.Dispose();
    }
}

/// <summary>Each configuration has a channel, whose sending thread runs until it is disposed.</summary>
public sealed class TelemetryConfigurationPerMessage(bool repaired) : ICase
{
    private static readonly string Collector = StartMockCollector();
    private readonly TelemetryConfiguration? _shared = repaired ? ConfigureTelemetry() : null;

    public void Step()
    {
        for (var i = 0; i < 20; i++)
        {
            var client = new TelemetryClient(_shared ?? ConfigureTelemetry());
            client.Context.Session.Id = Guid.NewGuid().ToString();
            client.TrackTrace("Message handled");
            client.Flush();
        }
    }

    private static TelemetryConfiguration ConfigureTelemetry()
    {
        var configuration = new TelemetryConfiguration
        {
            ConnectionString = $"InstrumentationKey={Guid.Empty};IngestionEndpoint={Collector}",
        };
        configuration.TelemetryChannel.EndpointAddress = $"{Collector}/v2/track";
        return configuration;
    }

    private static string StartMockCollector()
    {
        var builder = WebApplication.CreateEmptyBuilder(new WebApplicationOptions());
        builder.WebHost.UseKestrelCore().UseUrls("http://127.0.0.1:0");
        var collector = builder.Build();
        collector.Run(request => request.Request.Body.CopyToAsync(Stream.Null));
        collector.StartAsync().Wait();
        return collector.Urls.Single();
    }
}
