using FluentValidation;
using LinqToDB;
using LinqToDB.Async;
using Mapster;
using MassTransit;
using ZiggyCreatures.Caching.Fusion;

namespace Depot;

public sealed record Booking(string Key, string Recipient, int Zone, int Grams, int? ContractLimit);

public sealed record ParcelView(long Id, string Recipient, int Zone, int Grams);

public sealed class Bookings(
    Settings settings,
    DepotDb db,
    BookingValidator validator,
    IdempotencyGate gate,
    IFusionCache cache,
    IBus bus,
    ILogger<Bookings> log
)
{
    public async Task<IResult> BookAsync(Booking booking)
    {
        var validation = validator.Check(booking, settings.Bug == Bug.Rules);
        if (!validation.IsValid)
            return Results.ValidationProblem(validation.ToDictionary());

        var id = await gate.RunExclusiveAsync(booking.Key, () =>
            db.InsertWithInt64IdentityAsync(booking.Adapt<Parcel>())
        );
        await bus.Publish(new ParcelBooked(id, booking.Recipient));
        log.LogInformation("Booked parcel {Id} for zone {Zone}", id, booking.Zone);
        return Results.Ok(id);
    }

    public async Task<IResult> FindAsync(long id)
    {
        var view = await cache.GetOrSetAsync<ParcelView?>($"parcel:{id % 400}", _ => LoadAsync(id));
        if (view?.Id != id)
            await cache.SetAsync($"parcel:{id % 400}", view = await LoadAsync(id));
        return view is null ? Results.NotFound() : Results.Ok(view);
    }

    private async Task<ParcelView?> LoadAsync(long id) =>
        (await db.Parcels.FirstOrDefaultAsync(parcel => parcel.Id == id))?.Adapt<ParcelView>();
}

public sealed class BookingValidator : AbstractValidator<Booking>
{
    private readonly Lock _lock = new();

    public BookingValidator()
    {
        RuleFor(booking => booking.Recipient).NotEmpty().MaximumLength(80);
        RuleFor(booking => booking.Grams).InclusiveBetween(1, 30_000);
        RuleFor(booking => booking.Grams).Must((booking, grams) => !(grams > booking.ContractLimit));
    }

    public FluentValidation.Results.ValidationResult Check(Booking booking, bool addRules)
    {
        lock (_lock)
        {
            // Bug "rules": a rule for one booking is added to the validator that all share.
            if (addRules && booking.ContractLimit is { } limit)
                AddContractRule(booking.Key, limit);
            return Validate(booking);
        }
    }

    private void AddContractRule(string key, int limit) =>
        RuleFor(booking => booking.Grams).LessThanOrEqualTo(limit).When(booking => booking.Key == key);
}

/// <summary>Lets one request at a time work under an idempotency key.</summary>
public sealed class IdempotencyGate(Settings settings)
{
    private readonly Dictionary<string, KeyLock> _keyLocks = [];

    public async Task<T> RunExclusiveAsync<T>(string key, Func<Task<T>> work)
    {
        var entry = EnterKey(key);
        await entry.Semaphore.WaitAsync();
        try
        {
            return await work();
        }
        finally
        {
            entry.Semaphore.Release();
            LeaveKey(key, entry);
        }
    }

    private KeyLock EnterKey(string key)
    {
        lock (_keyLocks)
        {
            if (!_keyLocks.TryGetValue(key, out var entry))
                _keyLocks[key] = entry = new KeyLock();
            entry.Users++;
            return entry;
        }
    }

    private void LeaveKey(string key, KeyLock entry)
    {
        lock (_keyLocks)
        {
            // Bug "locks": the count is tested before it is lowered, so it is never zero.
            var users = settings.Bug == Bug.Locks ? entry.Users-- : --entry.Users;
            if (users == 0)
                _keyLocks.Remove(key);
        }
    }

    private sealed class KeyLock
    {
        public SemaphoreSlim Semaphore { get; } = new(1);

        public int Users { get; set; }
    }
}
