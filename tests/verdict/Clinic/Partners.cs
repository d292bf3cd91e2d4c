using System.Collections.Concurrent;
using Hangfire;
using Microsoft.Extensions.Caching.Hybrid;

namespace Clinic;

public sealed record Cover(string Plan, decimal Excess);

public sealed class Insurer(
    Settings settings,
    HttpClient http,
    HybridCache cache,
    IHostApplicationLifetime lifetime
)
{
    public ValueTask<Cover> CheckCoverAsync(int patient) =>
        cache.GetOrCreateAsync($"cover:{patient}", cancel => FetchCoverAsync(patient, cancel));

    private async ValueTask<Cover> FetchCoverAsync(int patient, CancellationToken cancel)
    {
        var abandon = CancellationTokenSource.CreateLinkedTokenSource(cancel, lifetime.ApplicationStopping);
        using var owned = settings.Bug == Bug.Deadlines ? null : abandon;
        return await http.GetFromJsonAsync<Cover>($"/cover/{patient}", abandon.Token)
            ?? new Cover("private", 0);
    }
}

public sealed record LabOrder(Guid Id, int Patient, string[] Panels);

public sealed record LabResult(Guid Order, double[] Values);

/// <summary>Orders a bedside test and waits for the lab's webhook, which does not always come.</summary>
public sealed class LabGateway(Settings settings, IHttpClientFactory clients)
{
    private readonly ConcurrentDictionary<Guid, TaskCompletionSource<LabResult>> _awaited = new();

    public async Task<IResult> OrderAsync(int patient)
    {
        var order = new LabOrder(Guid.NewGuid(), patient, ["glucose", "crp"]);
        var reply = _awaited[order.Id] = new(order, TaskCreationOptions.RunContinuationsAsynchronously);
        try
        {
            using var accepted = await clients.CreateClient("lab").PostAsJsonAsync("/orders", order);
            return Results.Ok(await reply.Task.WaitAsync(TimeSpan.FromSeconds(1.5)));
        }
        catch (TimeoutException)
        {
            return Results.Accepted();
        }
        finally
        {
            if (settings.Bug != Bug.Lab)
                _awaited.TryRemove(order.Id, out _);
        }
    }

    public bool Complete(LabResult result) =>
        _awaited.TryRemove(result.Order, out var reply) && reply.TrySetResult(result);
}

/// <summary>Reminds a patient, once, to collect a prescription.</summary>
public sealed class Pharmacy(
    Settings settings,
    IBackgroundJobClient jobs,
    IRecurringJobManager recurring,
    Outbox outbox
)
{
    public Guid Prescribe(int patient)
    {
        var id = Guid.NewGuid();
        var due = DateTime.UtcNow.AddSeconds(4);
        if (settings.Bug == Bug.Refills)
        {
            // A date written as a cron expression comes round again every year, so the job stays.
            var cron = $"{due.Second} {due.Minute} {due.Hour} {due.Day} {due.Month} *";
            recurring.AddOrUpdate<Pharmacy>($"refill-{id}", pharmacy => pharmacy.Remind(patient, id), cron);
        }
        else
            jobs.Schedule<Pharmacy>(pharmacy => pharmacy.Remind(patient, id), due);
        return id;
    }

    public void Remind(int patient, Guid prescription) =>
        outbox.Send(patient, $"Prescription {prescription} is ready.");
}
