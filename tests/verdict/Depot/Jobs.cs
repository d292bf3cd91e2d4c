using LinqToDB;
using LinqToDB.Async;
using Quartz;

namespace Depot;

public sealed class ReminderJob(ILogger<ReminderJob> log) : IJob
{
    public Task Execute(IJobExecutionContext context)
    {
        log.LogInformation("Reminded {Recipient}", context.MergedJobDataMap.GetString("recipient"));
        return Task.CompletedTask;
    }
}

[DisallowConcurrentExecution]
public sealed class PurgeJob(DepotDb db) : IJob
{
    public async Task Execute(IJobExecutionContext context)
    {
        var newest = await db.Parcels.MaxAsync(parcel => (long?)parcel.Id) ?? 0;
        await db.Parcels.DeleteAsync(parcel => parcel.Id < newest - 2000);
    }
}

[DisallowConcurrentExecution]
public sealed class StocktakeJob(DepotDb db, Yard yard) : IJob
{
    public async Task Execute(IJobExecutionContext context) =>
        yard.TakeStock(await db.Parcels.Select(parcel => parcel.Id).ToListAsync());
}

/// <summary>Which parcel is on each shelf, now and at the stocktake before.</summary>
public sealed class Yard(Settings settings)
{
    private const int Shelves = 30_000;
    private YardSnapshot? _latestSnapshot;

    public int Moved =>
        _latestSnapshot is { Previous: { } before } now
            ? now.Shelves.Zip(before.Shelves).Count(pair => pair.First != pair.Second)
            : 0;

    public void TakeStock(List<long> parcels)
    {
        var shelves = new long[Shelves];
        foreach (var parcel in parcels)
            shelves[parcel % Shelves] = parcel;

        // Bug "snapshots": the one before keeps its own predecessor, and so on back to the first.
        var previous =
            settings.Bug == Bug.Snapshots || _latestSnapshot is null
                ? _latestSnapshot
                : _latestSnapshot with
                {
                    Previous = null,
                };
        _latestSnapshot = new YardSnapshot(shelves, previous);
    }
}

public sealed record YardSnapshot(long[] Shelves, YardSnapshot? Previous);
