using System.Collections.Concurrent;
using System.Net;
using System.Net.Http.Headers;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Mvc.Testing;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Serilog;
using Serilog.Configuration;

namespace Reported9;

/// <summary>Each call appends to the default headers of a shared client. A stub handler answers.</summary>
public sealed class DefaultHeadersPerCall(bool repaired) : ICase
{
    private static readonly HttpClient Http = new(new StubHandler());

    public void Step()
    {
        for (var i = 0; i < 300; i++)
            QueryAccount(i);
    }

    private void QueryAccount(int id)
    {
        using var request = new HttpRequestMessage(HttpMethod.Get, $"http://127.0.0.1/accounts/{id}");
        var headers = repaired ? request.Headers : Http.DefaultRequestHeaders;
        headers.UserAgent.Add(new ProductInfoHeaderValue("crm-toolkit", "1.0"));
        headers.Accept.Add(new MediaTypeWithQualityHeaderValue("application/json"));
        using var response = Http.SendAsync(request).Result;
    }

    private sealed class StubHandler : HttpMessageHandler
    {
        protected override Task<HttpResponseMessage> SendAsync(
            HttpRequestMessage request,
            CancellationToken cancellationToken
        ) =>
            Task.FromResult(new HttpResponseMessage(HttpStatusCode.OK) { Content = new StringContent("{}") });
    }
}

/// <summary>Without a limit, the map keeps an open sink for every key that it has seen.</summary>
public sealed class LogFilePerJob(bool repaired) : ICase
{
    private readonly ILogger _log = new LoggerConfiguration()
        .WriteTo.Map("JobId", 0, OpenJobLog, sinkMapCountLimit: repaired ? 10 : null)
        .CreateLogger();

    private int _next;

    public void Step()
    {
        for (var i = 0; i < 30; i++)
        {
            var log = _log.ForContext("JobId", ++_next);
            for (var page = 0; page < 10; page++)
                log.Information("Exported page {Page}", page);
        }
    }

    private static void OpenJobLog(int job, LoggerSinkConfiguration sinks)
    {
        using var folder = new ScratchFolder();
        sinks.File(folder.PathOf($"job-{job}.log"));
    }
}

/// <summary>Disposing the root factory stops only the first level of the factories derived from it.</summary>
public sealed class NestedTestFactories(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 5; i++)
            RunTest();
    }

    private void RunTest()
    {
        using var root = new ShopFactory();
        var common = root.WithWebHostBuilder(web => web.UseSetting("Database", "test"));
        var specific = common.WithWebHostBuilder(web => web.UseSetting("Login", "allowed"));
        using var client = specific.CreateClient();
        client.GetStringAsync("/login").Wait();
        if (repaired)
            specific.Dispose();
    }

    private sealed class ShopFactory : WebApplicationFactory<ShopFactory>
    {
        // Without this, the factory looks for a solution file.
        static ShopFactory() =>
            Environment.SetEnvironmentVariable(
                "ASPNETCORE_TEST_CONTENTROOT_REPORTED9",
                AppContext.BaseDirectory
            );

        protected override IHostBuilder CreateHostBuilder() =>
            new HostBuilder()
                .ConfigureServices(services => services.AddHostedService<OutboxPoller>())
                .ConfigureWebHost(web =>
                    web.Configure(app => app.Run(request => request.Response.WriteAsync("Welcome")))
                );
    }

    private sealed class OutboxPoller(IServiceScopeFactory scopes) : BackgroundService
    {
        protected override async Task ExecuteAsync(CancellationToken stoppingToken)
        {
            while (!stoppingToken.IsCancellationRequested)
            {
                await Task.Delay(TimeSpan.FromSeconds(30), stoppingToken);
                using var scope = scopes.CreateScope();
            }
        }
    }
}

/// <summary>Each client starts a telemetry timer, and the running timer keeps its owner alive.</summary>
public sealed class TelemetryTimerPerClient(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 200; i++)
            Notify($"user-{i}");
    }

    private void Notify(string channel) => new PublishClient(enableTelemetry: !repaired).Publish(channel);

    private sealed class PublishClient(bool enableTelemetry)
    {
        private readonly LatencyTracker? _latencies = enableTelemetry ? new LatencyTracker() : null;

        public void Publish(string channel) => _latencies?.Record(channel);
    }

    private sealed class LatencyTracker
    {
        private static readonly TimeSpan Period = TimeSpan.FromMinutes(1);
        private readonly ConcurrentDictionary<string, DateTime> _lastCalls = new();
        private readonly Timer _cleanup;

        public LatencyTracker() => _cleanup = new Timer(_ => _lastCalls.Clear(), null, Period, Period);

        public void Record(string channel) => _lastCalls[channel] = DateTime.UtcNow;
    }
}

/// <summary>Each query helper adds its converter to the formatter's shared settings.</summary>
public sealed class ConverterPerQuery(bool repaired) : ICase
{
    private static readonly JsonSerializerSettings Formatter = new();

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            ConfigureFormatter();
            JsonConvert.SerializeObject(new { Id = i, Delivery = (DayOfWeek)(i % 7) }, Formatter);
        }
    }

    private void ConfigureFormatter()
    {
        if (!repaired || !Formatter.Converters.OfType<StringEnumConverter>().Any())
            Formatter.Converters.Add(new StringEnumConverter());
    }
}

/// <summary>A temporary folder. Files that are still open stay writable after it is deleted.</summary>
internal sealed class ScratchFolder : IDisposable
{
    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("logs");

    public string PathOf(string name) => Path.Combine(_folder.FullName, name);

    public void Dispose() => _folder.Delete(recursive: true);
}
