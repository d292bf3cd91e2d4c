using CommunityToolkit.Mvvm.Messaging;
using Microsoft.IO;
using MQTTnet.AspNetCore;
using NodaTime;
using Refit;

namespace Fleet;

/// <summary>A telematics back end: positions, trips, geofences, alerts and reports.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        var builder = Hosting.Create(settings.Port);
        AddInfrastructure(builder.Services, settings);
        AddFleet(builder.Services, settings);

        await using var app = builder.Build();
        app.UseOutputCache();
        MapEndpoints(app);
        app.UseMqttServer(broker =>
            broker.InterceptingPublishAsync += app.Services.GetRequiredService<Tracker>().ReceiveAsync
        );
        await app.ServeAsync();
    }

    private static void AddInfrastructure(IServiceCollection services, Settings settings)
    {
        services.AddMemoryCache(cache =>
        {
            cache.SizeLimit = 2_000;
            cache.ExpirationScanFrequency = TimeSpan.FromSeconds(5);
        });
        services.AddOutputCache(cache => cache.DefaultExpirationTimeSpan = TimeSpan.FromSeconds(3));

        // Phones take a new client id each time, so nobody comes back for a stored session.
        services.AddHostedMqttServer(broker =>
            broker.WithoutDefaultEndpoint().WithPersistentSessions(settings.Bug == Bug.Phones)
        );
        services.AddMqttConnectionHandler().AddConnections();
        services.AddSingleton<IClock>(SystemClock.Instance);
        services.AddSingleton<IMessenger>(new StrongReferenceMessenger());
        services.AddSingleton(
            new RecyclableMemoryStreamManager(
                new() { BlockSize = 16 * 1024, MaximumSmallPoolFreeBytes = 512 * 1024 }
            )
        );
        services.AddSingleton(_ =>
        {
            var handler = new SocketsHttpHandler
            {
                UseProxy = false,
                PooledConnectionLifetime = TimeSpan.FromSeconds(30),
            };
            return RestService.For<IMaps>(
                new HttpClient(handler)
                {
                    BaseAddress = new Uri(settings.Partners),
                    Timeout = TimeSpan.FromSeconds(2),
                }
            );
        });
    }

    private static void AddFleet(IServiceCollection services, Settings settings)
    {
        services.AddSingleton(settings).AddSingleton<TripStore>().AddSingleton<Reports>();
        services.AddSingleton<Tracker>().AddSingleton<Geofences>().AddSingleton<Alerts>();
        services.AddSingleton<AddressResolver>().AddSingleton<Commands>();
        services.AddScoped<LiveMap>().AddScoped<Tachographs>();
        services.AddHostedService(provider => provider.GetRequiredService<Tracker>());
        services.AddHostedService(provider => provider.GetRequiredService<AddressResolver>());
        services.AddHostedService<Housekeeping>();
    }

    private static void MapEndpoints(WebApplication app)
    {
        app.MapConnectionHandler<MqttConnectionHandler>("/mqtt", connection =>
            connection.WebSockets.SubProtocolSelector = _ => "mqtt"
        );
        app.MapGet("/positions", (Tracker tracker) => tracker.Positions()).CacheOutput();
        app.MapGet("/alerts", (Alerts alerts) => alerts.Recent());
        app.MapPut("/fences/{id:int}", (int id, Site site, Geofences fences) => fences.Place(id, site));
        app.MapGet("/admin/memory", () => GC.GetTotalMemory(forceFullCollection: true));

        var vehicles = app.MapGroup($"/vehicles/{{vehicle:int:range(0,{Tracker.Vehicles - 1})}}");
        vehicles.MapGet("/live", (int vehicle, HttpContext http, LiveMap map) =>
            map.FollowAsync(vehicle, http)
        );
        vehicles.MapGet("/totals", (int vehicle, int minMetres, TripStore trips) =>
            trips.Totals(vehicle, minMetres)
        );
        vehicles.MapGet("/logbook", (int vehicle, Reports reports) => reports.Logbook(vehicle));
        vehicles.MapGet("/trips.csv", (int vehicle, HttpResponse response, Reports reports) =>
            reports.ExportAsync(vehicle, response)
        );
        vehicles.MapPost("/tachograph", (HttpRequest request, Tachographs files) =>
            files.UploadAsync(request)
        );
        vehicles.MapGet("/commands", (int vehicle, Commands commands) => commands.PollAsync(vehicle));
        vehicles.MapPost("/commands", (int vehicle, Command command, Commands commands) =>
            commands.Send(vehicle, command)
        );
    }
}
