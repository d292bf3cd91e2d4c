using System.Threading.RateLimiting;
using System.Threading.Tasks.Dataflow;
using Fluid;

namespace Clinic;

public enum Medium
{
    Sms,
    Email,
    Post,
}

public sealed record Notice(int Patient, Medium Medium, string Text);

/// <summary>Routes notices to the gateway. Patients who want paper get none.</summary>
public sealed class Outbox
{
    private readonly BufferBlock<Notice> _notices = new();

    public Outbox(Settings settings, IHttpClientFactory clients)
    {
        foreach (var medium in new[] { Medium.Sms, Medium.Email })
        {
            var sender = new ActionBlock<Notice>(
                notice => DeliverAsync(clients.CreateClient("gateway"), notice),
                new() { MaxDegreeOfParallelism = 4 }
            );
            _notices.LinkTo(sender, notice => notice.Medium == medium);
        }

        // A notice that no link accepts blocks all those behind it.
        if (settings.Bug != Bug.Outbox)
            _notices.LinkTo(DataflowBlock.NullTarget<Notice>());
    }

    public void Send(int patient, string text) =>
        _notices.Post(new Notice(patient, patient % 20 == 0 ? Medium.Post : (Medium)(patient % 2), text));

    private static async Task DeliverAsync(HttpClient gateway, Notice notice)
    {
        try
        {
            using var response = await gateway.PostAsJsonAsync("/notices", notice);
        }
        catch (Exception e) when (e is HttpRequestException or TaskCanceledException)
        {
            log4net.LogManager.GetLogger(typeof(Outbox)).Warn($"No notice for patient {notice.Patient}", e);
        }
    }
}

/// <summary>Calls a list of patients in for a check-up, no faster than the gateway's contract allows.</summary>
public sealed class Recalls(Settings settings, Outbox outbox)
{
    public async Task RecallAsync(int[] patients)
    {
        var throttle = new TokenBucketRateLimiter(
            new()
            {
                TokenLimit = 3,
                TokensPerPeriod = 3,
                QueueLimit = 1,
                ReplenishmentPeriod = TimeSpan.FromMilliseconds(500),
            }
        );
        using var owned = settings.Bug == Bug.Throttles ? null : throttle;
        foreach (var patient in patients)
        {
            using var lease = await throttle.AcquireAsync();
            outbox.Send(patient, "Your yearly check-up is due.");
        }
    }
}

public sealed class LetterWriter : IDisposable
{
    private static readonly IFluidTemplate Referral = new FluidParser().Parse(
        "Dear colleague,\nplease see patient {{ patient }}.\n{% for n in (1..12) %}Visit {{ n }}: nothing of note.\n{% endfor %}"
    );

    private readonly StringWriter _page = new();

    public string Write(int patient)
    {
        _page.WriteLine($"Riverside Clinic, {DateTime.UtcNow:D}");
        _page.Write(Referral.Render(new TemplateContext().SetValue("patient", patient)));
        return _page.ToString();
    }

    public void Dispose() => _page.Dispose();
}

/// <summary>A singleton, so its provider is the root, which keeps every disposable that it makes.</summary>
public sealed class Correspondence(Settings settings, IServiceProvider services)
{
    public string WriteReferral(int patient)
    {
        using var scope = settings.Bug == Bug.Letters ? null : services.CreateScope();
        using var writer = (scope?.ServiceProvider ?? services).GetRequiredService<LetterWriter>();
        return writer.Write(patient);
    }
}
