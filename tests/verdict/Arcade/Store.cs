using AsyncKeyedLock;
using Flurl.Http;
using Flurl.Http.Configuration;
using HandlebarsDotNet;
using LazyCache;
using Microsoft.Extensions.Caching.Memory;
using Polly;
using Rebus.Bus;
using Rebus.Handlers;

namespace Arcade;

public sealed record Offer(string Item, int Gems, int Cents);

public sealed record Basket(string Item, int Gems);

public sealed record Charge(Guid Order, int Player, int Cents);

public sealed record ItemSold(Guid Order, string Buyer, Basket Basket);

/// <summary>Picks each player's offers, which change every ten seconds.</summary>
public sealed class Storefront(Settings settings, IAppCache cache)
{
    private static readonly TimeSpan Rotation = TimeSpan.FromSeconds(10);

    public Offer[] OffersFor(int player)
    {
        var round = DateTime.UtcNow.Ticks / Rotation.Ticks;
        var options = new MemoryCacheEntryOptions();
        // The bug relies on the changing key alone, so the entries of past rounds stay.
        if (settings.Bug != Bug.Offers)
            options.AbsoluteExpirationRelativeToNow = Rotation;
        return cache.GetOrAdd($"offers:{player}:{round}", () => PickOffers(player, round), options);
    }

    private static Offer[] PickOffers(int player, long round)
    {
        var random = new Random(HashCode.Combine(player, round));
        return
        [
            .. Enumerable
                .Range(1, 5)
                .Select(tier => new Offer($"chest-{random.Next(200)}", tier * 100, tier * 99)),
        ];
    }
}

public sealed class PaymentGateway(Settings settings, IFlurlClientCache clients)
{
    private readonly Lock _gate = new();
    private readonly ResiliencePipeline _retry = new ResiliencePipelineBuilder()
        .AddRetry(new() { MaxRetryAttempts = 2, Delay = TimeSpan.FromMilliseconds(100) })
        .Build();

    public async Task<bool> ChargeAsync(Charge charge)
    {
        try
        {
            using var response = await _retry.ExecuteAsync(async cancel =>
                await RequestFor(charge).PostJsonAsync(charge, cancellationToken: cancel)
            );
            return true;
        }
        catch (FlurlHttpException)
        {
            return false;
        }
    }

    private IFlurlRequest RequestFor(Charge charge)
    {
        var client = clients.Get("payments");
        void Stamp(FlurlCall call) => call.Request.WithHeader("Idempotency-Key", charge.Order);

        // The bug hooks the shared client, where the one request was meant.
        if (settings.Bug == Bug.Payments)
            lock (_gate)
                return client.BeforeCall(Stamp).Request("charges");
        return client.Request("charges").BeforeCall(Stamp);
    }
}

public sealed class Checkout(PaymentGateway payments, Profiles profiles, IBus bus)
{
    private readonly AsyncKeyedLocker<int> _wallets = new();

    public async Task<IResult> BuyAsync(int player, Basket basket)
    {
        using var wallet = await _wallets.LockAsync(player);
        var charge = new Charge(Guid.NewGuid(), player, basket.Gems);
        if (!await payments.ChargeAsync(charge))
            return Results.StatusCode(StatusCodes.Status402PaymentRequired);
        var profile = profiles.Find(player);
        profile.Gems += basket.Gems;
        profiles.Save(profile);
        await bus.Publish(new ItemSold(charge.Order, profile.Name, basket));
        return Results.Ok(profile);
    }
}

public sealed class ReceiptMailer(IFlurlClientCache clients) : IHandleMessages<ItemSold>
{
    private static readonly HandlebarsTemplate<object, object> Receipt = Handlebars.Compile(
        "<p>Thank you, {{Buyer}}. Order {{Order}}: {{Basket.Item}}, with {{Basket.Gems}} gems.</p>"
    );

    public async Task Handle(ItemSold sale)
    {
        try
        {
            using var response = await clients.Get("mail").Request("mail").PostStringAsync(Receipt(sale));
        }
        catch (FlurlHttpException)
        {
            // The mail is a courtesy, and the purchase stands without it.
        }
    }
}
