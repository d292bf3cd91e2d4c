using App.Metrics;
using App.Metrics.ReservoirSampling.SlidingWindow;
using App.Metrics.Timer;

namespace Library;

/// <summary>A lending library: catalogue, loans, holds, returns and notices.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        using var errorTracking = SentrySdk.Init(sentry =>
        {
            sentry.Dsn = $"http://library@{settings.Partners}/1";
            sentry.CreateHttpMessageHandler = () => new SocketsHttpHandler { UseProxy = false };
            sentry.AutoSessionTracking = false;
            sentry.SendClientReports = false;
        });

        var builder = Hosting.Create(settings.Port);
        AddInfrastructure(builder.Services, settings);
        AddLibrary(builder.Services, settings);

        await using var app = builder.Build();
        app.UseMiddleware<RequestTimings>();
        MapEndpoints(app);
        await app.ServeAsync();
    }

    private static void AddInfrastructure(IServiceCollection services, Settings settings)
    {
        services.AddMemoryCache(cache =>
        {
            cache.SizeLimit = 300;
            cache.ExpirationScanFrequency = TimeSpan.FromSeconds(3);
        });
        services.AddSingleton<IMetrics>(new MetricsBuilder().Build());
        services.AddSingleton(_ => new HttpClient(new SocketsHttpHandler { UseProxy = false })
        {
            BaseAddress = new Uri($"http://{settings.Partners}"),
            Timeout = TimeSpan.FromSeconds(2),
        });
    }

    private static void AddLibrary(IServiceCollection services, Settings settings)
    {
        services.AddSingleton(settings).AddSingleton<Catalogue>().AddSingleton<NewArrivals>();
        services.AddSingleton<Ledger>().AddSingleton<LoanDesk>().AddSingleton<HoldShelf>();
        services.AddSingleton<Sessions>().AddScoped<Importer>();
        AddWorker<BookDrop>(services);
        AddWorker<Postroom>(services);
        AddWorker<Calendars>(services);
        services.AddHostedService<Housekeeping>();
    }

    private static void AddWorker<T>(IServiceCollection services)
        where T : class, IHostedService =>
        services.AddSingleton<T>().AddHostedService(provider => provider.GetRequiredService<T>());

    private static void MapEndpoints(WebApplication app)
    {
        app.MapGet("/titles", (string word, Catalogue catalogue) => catalogue.Search(word));
        app.MapPost("/titles", (Title title, Catalogue catalogue, NewArrivals arrivals) =>
        {
            catalogue.Put(title);
            arrivals.Add(title);
        });
        app.MapGet("/arrivals", (NewArrivals arrivals) => arrivals.Names());
        app.MapPost("/imports", (HttpRequest request, Importer importer) => importer.ImportAsync(request));
        app.MapPost("/returns", (SorterReport report, BookDrop drop) => drop.Accept(report));
        app.MapGet("/holds/{id:guid}", (Guid id, HoldShelf shelf) => shelf.Find(id));
        app.MapPut("/kiosks/{id:int:range(0,3)}", (int id, Sessions sessions) => sessions.OpenKiosk(id));
        app.MapGet("/sessions/{token}", (string token, Sessions sessions) => sessions.Find(token));
        app.MapGet("/admin/memory", () => GC.GetTotalMemory(forceFullCollection: true));

        var members = app.MapGroup($"/members/{{member:int:range(0,{Ledger.Members - 1})}}");
        members.MapPost("/sessions", (int member, HttpRequest request, Sessions sessions) =>
            sessions.SignIn(member, request.Headers.UserAgent.ToString())
        );
        members.MapPost("/loans", (int member, int title, LoanDesk desk) => desk.Lend(member, title));
        members.MapPost("/holds", (int member, int title, HoldShelf shelf) => shelf.Place(member, title));
        members.MapPost("/calendar", (int member, Calendars calendars) => calendars.Refresh(member));
        members.MapGet("/calendar", (int member, Calendars calendars) => calendars.Find(member));
    }
}

/// <summary>Measures how long requests take.</summary>
public sealed class RequestTimings(RequestDelegate next, Settings settings, IMetrics metrics)
{
    private static readonly TimerOptions Duration = new()
    {
        Name = "request",
        Reservoir = () => new DefaultSlidingWindowReservoir(64),
    };

    public async Task InvokeAsync(HttpContext http)
    {
        // Paths hold ids and tokens, and each value of a tag gets a timer of its own.
        var route =
            settings.Bug == Bug.Timings
                ? http.Request.Path.Value
                : (http.GetEndpoint() as RouteEndpoint)?.RoutePattern.RawText;
        using (metrics.Measure.Timer.Time(Duration, new MetricTags("route", route ?? "unknown")))
            await next(http);
    }
}

public sealed class Housekeeping(Catalogue catalogue, Sessions sessions, HoldShelf shelf) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromSeconds(1));
        while (await timer.WaitForNextTickAsync(stopping))
        {
            catalogue.Refresh();
            sessions.Sweep();
            shelf.Advance();
        }
    }
}
