using Coravel;
using Flurl.Http;
using Flurl.Http.Configuration;
using LazyCache;
using LazyCache.Providers;
using LiteDB;
using Microsoft.Extensions.Caching.Memory;
using Rebus.Bus;
using Rebus.Config;
using Rebus.Transport.InMem;

namespace Arcade;

/// <summary>The back end of an online game: matches, leaderboards, parties, chat and a store.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        var builder = Hosting.Create(settings.Port);
        AddInfrastructure(builder.Services, settings);
        AddArcade(builder.Services, settings);

        await using var app = builder.Build();
        app.UseWebSockets().UseOutputCache();
        MapEndpoints(app);
        app.Services.GetRequiredService<Profiles>().Seed();
        app.Services.UseScheduler(scheduler =>
        {
            scheduler.Schedule(app.Services.GetRequiredService<Presence>().Sweep).EverySeconds(2);
            scheduler.Schedule(app.Services.GetRequiredService<Parties>().Sweep).EveryFiveSeconds();
        });
        await app.ServeAsync();
    }

    private static void AddInfrastructure(IServiceCollection services, Settings settings)
    {
        services.AddMemoryCache(cache => cache.ExpirationScanFrequency = TimeSpan.FromSeconds(5));
        services.AddSingleton<IAppCache>(provider => new CachingService(
            new MemoryCacheProvider(provider.GetRequiredService<IMemoryCache>())
        ));
        services.AddOutputCache(cache => cache.DefaultExpirationTimeSpan = TimeSpan.FromSeconds(3));
        services.AddScheduler();
        services.AddSingleton<ILiteDatabase>(_ => new LiteDatabase($"arcade-{settings.Port}.db")
        {
            CheckpointSize = 100,
        });
        services.AddSingleton(_ =>
            new FlurlClientCache()
                .WithDefaults(client =>
                    client.WithTimeout(5).ConfigureInnerHandler(handler => handler.UseProxy = false)
                )
                .Add("payments", settings.Partners)
                .Add("mail", settings.Partners)
                .Add("replays", settings.Partners)
        );

        var network = new InMemNetwork();
        if (settings.Bug == Bug.Sales)
        {
            // The reporting endpoint was retired, but its subscription stayed.
            network.CreateQueue("reporting");
            network.AddSubscriber("Arcade.ItemSold, Arcade", "reporting");
        }

        services.AddRebus(
            bus => bus.Transport(transport => transport.UseInMemoryTransport(network, "arcade")),
            onCreated: SubscribeAsync
        );
        services.AddRebusHandler<ReceiptMailer>().AddRebusHandler<MatchSettler>();
    }

    private static async Task SubscribeAsync(IBus bus)
    {
        await bus.Subscribe<ItemSold>();
        await bus.Subscribe<MatchEnded>();
    }

    private static void AddArcade(IServiceCollection services, Settings settings)
    {
        services
            .AddSingleton(settings)
            .AddSingleton<Profiles>()
            .AddSingleton<Tokens>()
            .AddSingleton<Presence>();
        services.AddSingleton<Arena>().AddSingleton<ScoringRules>().AddSingleton<Leaderboard>();
        services.AddSingleton<Lobby>().AddSingleton<Parties>().AddSingleton<ChatServer>();
        services.AddSingleton<Storefront>().AddSingleton<Checkout>().AddSingleton<PaymentGateway>();
    }

    private static void MapEndpoints(WebApplication app)
    {
        app.MapGet("/leaderboard", (int page, Leaderboard board) => board.Page(page)).CacheOutput();
        app.MapGet("/lobby", (long since, Lobby lobby) => lobby.Since(since));
        app.MapGet("/admin/memory", () => GC.GetTotalMemory(forceFullCollection: true));
        app.MapPost("/login/{player:int}", (int player, Tokens tokens, Presence presence) =>
        {
            presence.SignIn(player);
            return tokens.Issue(player);
        });
        app.Map("/chat/{channel:int}", (int channel, int player, HttpContext http, ChatServer chat) =>
            chat.ServeAsync(channel, player, http)
        );

        var me = app.MapGroup("/players/{player:int}").AddEndpointFilter<SignedInFilter>();
        me.MapGet("/", (int player, Profiles profiles) => profiles.Find(player));
        me.MapGet("/offers", (int player, Storefront store) => store.OffersFor(player));
        me.MapPost("/purchases", (int player, Basket basket, Checkout checkout) =>
            checkout.BuyAsync(player, basket)
        );
        me.MapPost("/scores/{points:int}", (int player, int points, Leaderboard board) =>
            board.Award(player, points)
        );
        me.MapPost("/parties", (int player, int[] friends, Parties parties) => parties.Form(player, friends));
        me.MapPost("/matches", (int player, int rival, Arena arena) => arena.Open(player, rival));
        me.MapPost("/matches/{match:guid}/moves", (Guid match, Move move, Arena arena) =>
            arena.PlayAsync(match, move)
        );
    }
}
