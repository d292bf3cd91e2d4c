using Autofac;
using Autofac.Extensions.DependencyInjection;
using MassTransit;
using NLog.Config;
using NLog.Extensions.Logging;
using NLog.Targets;
using NLog.Targets.Wrappers;
using Quartz;
using ZiggyCreatures.Caching.Fusion;

namespace Depot;

/// <summary>A parcel depot: it books, quotes, scans and tracks parcels.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        var builder = Hosting.CreateSilent(settings.Port);
        builder.Host.UseServiceProviderFactory(
            new AutofacServiceProviderFactory(container => Register(container, settings))
        );
        ConfigureLogging(builder.Logging, settings);

        builder
            .Services.AddFusionCache()
            .WithOptions(options => options.DefaultEntryOptions.Duration = TimeSpan.FromSeconds(8));
        builder.Services.AddSingleton(CreateBus);
        builder.Services.AddSingleton<IBus>(services => services.GetRequiredService<IBusControl>());
        builder.Services.AddQuartz(quartz =>
        {
            quartz.ScheduleJob<StocktakeJob>(trigger =>
                trigger.WithSimpleSchedule(s => s.WithIntervalInSeconds(2).RepeatForever())
            );
            quartz.ScheduleJob<PurgeJob>(trigger =>
                trigger.WithSimpleSchedule(s => s.WithIntervalInSeconds(15).RepeatForever())
            );
        });
        builder.Services.AddQuartzHostedService();
        builder.Services.AddHostedService(services => services.GetRequiredService<LabelPrinter>());

        await using var app = builder.Build();
        DepotDb.Create(settings);
        MapEndpoints(app);
        var bus = app.Services.GetRequiredService<IBusControl>();
        await bus.StartAsync();
        await app.ServeAsync();
        await bus.StopAsync();
    }

    private static IBusControl CreateBus(IServiceProvider services)
    {
        var consumer = ActivatorUtilities.CreateInstance<ParcelBookedConsumer>(services);
        return Bus.Factory.CreateUsingInMemory(bus =>
            bus.ReceiveEndpoint("booked", endpoint => endpoint.Instance(consumer))
        );
    }

    private static void Register(ContainerBuilder container, Settings settings)
    {
        container.RegisterInstance(settings);
        container
            .RegisterTypes(
                typeof(DepotDb),
                typeof(Bookings),
                typeof(Dispatcher),
                typeof(Docks),
                typeof(ManifestImporter),
                typeof(TrackingStream)
            )
            .InstancePerLifetimeScope();
        container
            .RegisterTypes(
                typeof(BookingValidator),
                typeof(Carrier),
                typeof(IdempotencyGate),
                typeof(LabelPrinter),
                typeof(RecentRequests),
                typeof(ScanFeed),
                typeof(Yard)
            )
            .SingleInstance();
    }

    private static void ConfigureLogging(ILoggingBuilder logging, Settings settings)
    {
        var file = new FileTarget("file") { FileName = Path.GetFullPath($"depot-{settings.Port}.log") };
        var configuration = new LoggingConfiguration();
        configuration.AddRule(NLog.LogLevel.Info, NLog.LogLevel.Fatal, new AsyncTargetWrapper("main", file));
        NLog.LogManager.Configuration = configuration;
        logging
            .ClearProviders()
            .AddFilter("Microsoft", LogLevel.Warning)
            .AddFilter("ZiggyCreatures", LogLevel.Warning);
        logging.AddNLog(new NLogProviderOptions { RemoveLoggerFactoryFilter = false });
    }

    private static void MapEndpoints(WebApplication app)
    {
        var recent = app.Services.GetRequiredService<RecentRequests>();
        app.Use(
            async (http, next) =>
            {
                using var scope = app.Logger.BeginScope("Request {Trace}", http.TraceIdentifier);
                await next(http);
                recent.Add(new RequestSummary(http.Request.Path, http.Response.StatusCode, DateTime.UtcNow));
            }
        );

        app.MapPost("/parcels", (Booking booking, Bookings bookings) => bookings.BookAsync(booking));
        app.MapGet("/parcels/{id:long}", (long id, Bookings bookings) => bookings.FindAsync(id));
        app.MapPost("/parcels/{id:long}/dispatch", (long id, Dispatcher dispatcher) =>
            dispatcher.DispatchAsync(id)
        );
        app.MapGet("/quotes/{zone:int}", (int zone, Carrier carrier) => carrier.QuoteAsync(zone));
        app.MapPost("/scans", (Scan scan, ScanFeed feed) => feed.Publish(scan));
        app.MapPost("/docks/{dock:int}", (int dock, Docks docks) => docks.ReserveAsync(dock));
        app.MapPost("/manifests", (string[] lines, ManifestImporter importer) => importer.Import(lines));
        app.MapGet("/track/{zone:int}", (int zone, HttpResponse response, TrackingStream stream) =>
            stream.StreamScansAsync(zone, response)
        );
        app.MapGet("/status", (Yard yard, ScanFeed feed) => new
            {
                yard.Moved,
                feed.Rescans,
                Failures = recent.CountFailures(),
            });
    }
}

public sealed record RequestSummary(string Path, int Status, DateTime At);

/// <summary>A ring of the last requests, for the status page.</summary>
public sealed class RecentRequests
{
    private readonly RequestSummary?[] _ring = new RequestSummary?[1024];
    private long _count;

    public void Add(RequestSummary request) =>
        _ring[Interlocked.Increment(ref _count) % _ring.Length] = request;

    public int CountFailures() => _ring.Count(request => request?.Status >= 500);
}
