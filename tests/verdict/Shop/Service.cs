using System.Threading.Channels;
using MediatR;
using Microsoft.EntityFrameworkCore;
using OpenTelemetry;
using OpenTelemetry.Exporter;
using OpenTelemetry.Metrics;
using OpenTelemetry.Trace;
using Serilog;
using Serilog.Events;

namespace Shop;

/// <summary>A web service that is put together from the usual libraries.</summary>
static class Service
{
    public static WebApplication Build()
    {
        var builder = WebApplication.CreateBuilder();
        builder.WebHost.UseUrls(Program.ServiceUrl);
        AddTelemetry(builder);
        AddHttpClients(builder.Services);
        AddShop(builder.Services, builder.Configuration);

        var app = builder.Build();
        CreateDatabase(app.Services);
        app.UseSerilogRequestLogging();
        app.MapGet("/orders/{id}", (int id, IMediator mediator, CancellationToken aborted) =>
            mediator.Send(new GetOrder(id), aborted)
        );
        app.MapHub<OrdersHub>("/hub");
        app.Lifetime.ApplicationStarted.Register(() => Console.WriteLine("ready"));
        StopAtEndOfInput(app.Lifetime);
        return app;
    }

    static void AddTelemetry(WebApplicationBuilder builder)
    {
        builder.Host.UseSerilog(
            (_, log) =>
                log
                    .MinimumLevel.Override("Microsoft", LogEventLevel.Warning)
                    .MinimumLevel.Override("System", LogEventLevel.Warning)
                    .MinimumLevel.Override("Polly", LogEventLevel.Error)
                    .Enrich.FromLogContext()
                    .WriteTo.File($"shop-{Program.Port}.log")
        );
        builder
            .Services.AddOpenTelemetry()
            .WithTracing(tracing =>
                tracing.AddAspNetCoreInstrumentation().AddHttpClientInstrumentation().AddSource("Shop")
            )
            .WithMetrics(metrics => metrics.AddAspNetCoreInstrumentation().AddMeter("Shop"))
            .UseOtlpExporter(OtlpExportProtocol.HttpProtobuf, new Uri(Program.DependencyUrl));
    }

    static void AddHttpClients(IServiceCollection services)
    {
        services
            .AddHttpClient("stock", client => client.BaseAddress = new Uri(Program.DependencyUrl))
            .AddStandardResilienceHandler();
        services
            .AddHttpClient("webhook", client =>
            {
                client.BaseAddress = new Uri(Program.DependencyUrl);
                client.Timeout = Timeout.InfiniteTimeSpan;
            })
            .ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { MaxConnectionsPerServer = 4 });
    }

    static void AddShop(IServiceCollection services, IConfiguration configuration)
    {
        services.AddDbContext<ShopDb>(options => options.UseSqlite($"Data Source=shop-{Program.Port}.db"));
        services.AddMemoryCache();
        services.AddSignalR();
        services.AddMediatR(mediator => mediator.RegisterServicesFromAssemblyContaining<ShopDb>());
        services.AddAutoMapper(mapper => mapper.CreateMap<Order, OrderDto>());
        services.Configure<ShopOptions>(configuration.GetSection("Shop"));
        services.AddSingleton<Audit>().AddSingleton<Presence>().AddSingleton<Webhooks>().AddScoped<Pricing>();
        services.AddSingleton(
            Channel.CreateBounded<OrderDto>(
                new BoundedChannelOptions(1000) { FullMode = BoundedChannelFullMode.DropOldest }
            )
        );
        services.AddHostedService<Outbox>();
    }

    static void CreateDatabase(IServiceProvider services)
    {
        using var scope = services.CreateScope();
        var db = scope.ServiceProvider.GetRequiredService<ShopDb>();
        db.Database.EnsureDeleted();
        db.Database.EnsureCreated();
        db.Orders.AddRange(
            Enumerable
                .Range(1, ShopDb.OrderCount)
                .Select(id => new Order { Customer = "customer" + id, Total = id })
        );
        db.SaveChanges();
    }

    static void StopAtEndOfInput(IHostApplicationLifetime lifetime)
    {
        var reader = new Thread(() =>
        {
            Console.In.ReadToEnd();
            lifetime.StopApplication();
        });
        reader.IsBackground = true;
        reader.Start();
    }
}
