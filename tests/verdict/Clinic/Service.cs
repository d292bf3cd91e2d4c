using System.Threading.RateLimiting;
using Hangfire;
using Hangfire.InMemory;
using log4net.Appender;
using log4net.Config;
using log4net.Layout;
using Microsoft.AspNetCore.DataProtection;
using Microsoft.AspNetCore.RateLimiting;

namespace Clinic;

/// <summary>A clinic's front desk: appointments, letters, prescriptions, lab orders and waiting rooms.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        var log = new FileAppender
        {
            File = Path.GetFullPath($"clinic-{settings.Port}.log"),
            Layout = new PatternLayout("%date %level %logger %message%newline"),
        };
        log.ActivateOptions();
        BasicConfigurator.Configure(log);

        var builder = Hosting.Create(settings.Port);
        builder.Services.Configure<BookingOptions>(builder.Configuration.GetSection("Booking"));
        AddInfrastructure(builder.Services, settings);
        AddClinic(builder.Services, settings);

        await using var app = builder.Build();
        app.UseRateLimiter().UseWebSockets().UseSession().UseOutputCache();
        MapEndpoints(app, settings);
        app.Services.GetRequiredService<IRecurringJobManager>()
            .AddOrUpdate<Diary>("archive", diary => diary.Archive(), "*/5 * * * * *");
        await app.ServeAsync();
    }

    private static void AddInfrastructure(IServiceCollection services, Settings settings)
    {
        var scan = TimeSpan.FromSeconds(5);
        services.AddDataProtection().PersistKeysToFileSystem(new DirectoryInfo($"keys-{settings.Port}"));
        services.AddMemoryCache(cache => cache.ExpirationScanFrequency = scan);
        services.AddDistributedMemoryCache(cache => cache.ExpirationScanFrequency = scan);
        services.AddHybridCache(cache =>
            cache.DefaultEntryOptions = new()
            {
                Expiration = TimeSpan.FromSeconds(10),
                LocalCacheExpiration = TimeSpan.FromSeconds(10),
            }
        );
        services.AddSession(session => session.IdleTimeout = TimeSpan.FromSeconds(12));
        services.AddOutputCache(cache => cache.DefaultExpirationTimeSpan = TimeSpan.FromSeconds(5));
        services.AddHttpForwarder();
        services.ConfigureHttpClientDefaults(http =>
            http.ConfigureHttpClient(client => client.BaseAddress = new Uri(settings.Partners))
                .ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false })
        );
        services.AddRateLimiter(limits =>
            limits.AddPolicy("patient", http =>
                RateLimitPartition.GetFixedWindowLimiter(http.GetRouteValue("patient")?.ToString(), _ =>
                    new() { PermitLimit = 20, Window = TimeSpan.FromSeconds(2) }
                )
            )
        );
        services.AddHangfire(jobs =>
            jobs.UseInMemoryStorage(
                new InMemoryStorageOptions { MaxExpirationTime = TimeSpan.FromSeconds(10) }
            )
        );
        services.AddHangfireServer(server =>
        {
            server.WorkerCount = 2;
            server.SchedulePollingInterval = TimeSpan.FromSeconds(1);
        });
    }

    private static void AddClinic(IServiceCollection services, Settings settings)
    {
        services
            .AddSingleton(settings)
            .AddSingleton<Diary>()
            .AddSingleton<SlotFinder>()
            .AddSingleton<Portal>();
        services
            .AddSingleton<WaitingRooms>()
            .AddSingleton<Outbox>()
            .AddSingleton<LabGateway>()
            .AddSingleton<Correspondence>();
        services.AddScoped<BookingPolicy>().AddScoped<Reception>().AddScoped<Pharmacy>().AddScoped<Recalls>();
        services.AddTransient<LetterWriter>();
        services.AddHttpClient<Insurer>();
    }

    private static void MapEndpoints(WebApplication app, Settings settings)
    {
        app.MapPost("/appointments", (Booking booking, Reception reception) => reception.BookAsync(booking));
        app.MapPost("/graphql", (PortalQuery query, Portal portal) => portal.AnswerAsync(query));
        app.MapGet("/doctors/{doctor:int}/agenda", (int doctor, Diary diary) => diary.Of(doctor))
            .CacheOutput();
        app.MapGet("/slots", (int day, int[] doctor, SlotFinder finder) =>
            finder.Search(new SlotQuery(day, doctor))
        );
        app.MapForwarder("/imaging/{study}", settings.Partners);
        app.MapPost("/recalls", (int[] patients, Recalls recalls) => recalls.RecallAsync(patients));
        app.MapPost("/lab/results", (LabResult result, LabGateway lab) => lab.Complete(result));
        app.Map("/rooms/{room:int}/screen", (int room, HttpContext http, WaitingRooms rooms) =>
            rooms.ServeScreenAsync(room, http)
        );
        app.MapGet("/admin/memory", () => GC.GetTotalMemory(forceFullCollection: true));

        var patients = app.MapGroup("/patients/{patient:int}").RequireRateLimiting("patient");
        patients.MapPost("/letters", (int patient, Correspondence letters) => letters.WriteReferral(patient));
        patients.MapPost("/prescriptions", (int patient, Pharmacy pharmacy) => pharmacy.Prescribe(patient));
        patients.MapPost("/tests", (int patient, LabGateway lab) => lab.OrderAsync(patient));
        patients.MapPost("/checkin", (int patient, HttpContext http, WaitingRooms rooms) =>
        {
            http.Session.SetInt32("patient", patient);
            rooms.Announce(new Call(patient % WaitingRooms.Count, $"Ticket {patient}"));
        });
    }
}
