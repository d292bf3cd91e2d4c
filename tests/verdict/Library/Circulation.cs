using System.Text.Json;
using System.Threading.Channels;
using NRules;
using NRules.Fluent;
using NRules.Fluent.Dsl;

namespace Library;

public sealed record Loan(int Title, DateTime Due);

/// <summary>What each member has borrowed.</summary>
public sealed class Ledger
{
    public const int Members = 120;
    public const int Allowance = 5;

    private readonly Queue<Loan>[] _loans =
    [
        .. Enumerable.Range(0, Members).Select(member => new Queue<Loan>(OpeningLoans(member))),
    ];

    public Loan[] Of(int member)
    {
        lock (_loans)
            return [.. _loans[member]];
    }

    public void Add(int member, Loan loan)
    {
        lock (_loans)
            _loans[member].Enqueue(loan);
    }

    public void CloseOldest(int member)
    {
        lock (_loans)
            _loans[member].TryDequeue(out _);
    }

    private static IEnumerable<Loan> OpeningLoans(int member) =>
        Enumerable.Range(member, 2 + member % 4).Select(title => new Loan(title, DateTime.UtcNow));
}

public sealed class LoanRequest(int title, Loan[] current)
{
    public int Title => title;
    public Loan[] Current => current;
}

public sealed record Ruling(LoanRequest Request, int Days, string Reason);

public sealed class AllowanceRule : Rule
{
    public override void Define()
    {
        LoanRequest request = null!;
        When().Match(() => request, r => r.Current.Length >= Ledger.Allowance);
        Then().Do(context => context.Insert(new Ruling(request, 0, "too many loans")));
    }
}

public sealed class PeriodRule : Rule
{
    public override void Define()
    {
        LoanRequest request = null!;
        When().Match(() => request);
        Then().Do(context => context.Insert(new Ruling(request, request.Title < 50 ? 7 : 21, "period")));
    }
}

/// <summary>Decides on loans, in one session of the rules engine. The strictest ruling counts.</summary>
public sealed class LoanDesk(Settings settings, Ledger ledger, Postroom postroom)
{
    private readonly NRules.ISession _rules = CreateSession();

    public IResult Lend(int member, int title)
    {
        lock (_rules)
        {
            var ruling = Decide(new LoanRequest(title, ledger.Of(member)));
            if (ruling.Days == 0)
                return Results.Conflict(ruling.Reason);
            var loan = new Loan(title, DateTime.UtcNow.AddDays(ruling.Days));
            ledger.Add(member, loan);
            postroom.Send(member, "Your loan", title, TimeSpan.FromDays(ruling.Days));
            return Results.Ok(loan);
        }
    }

    private Ruling Decide(LoanRequest request)
    {
        _rules.Insert(request);
        _rules.Fire();
        var rulings = _rules.Query<Ruling>().AsEnumerable().Where(r => r.Request == request).ToList();

        // What a rule has inserted does not go with the fact that it matched.
        _rules.Retract(request);
        if (settings.Bug != Bug.Loans)
            _rules.RetractAll(rulings);
        return rulings.MinBy(ruling => ruling.Days)!;
    }

    private static NRules.ISession CreateSession()
    {
        var repository = new RuleRepository();
        repository.Load(rules => rules.From(typeof(AllowanceRule), typeof(PeriodRule)));
        return repository.Compile().CreateSession();
    }
}

public sealed record Hold(Guid Id, int Member, int Title, DateTime Placed)
{
    public string? PickupSlip { get; set; }
}

/// <summary>A hold is fetched from the stacks, waits on the shelf for a while, and then lapses.</summary>
public sealed class HoldShelf(Settings settings, Postroom postroom)
{
    private static readonly TimeSpan FetchTime = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan Lifetime = TimeSpan.FromSeconds(8);

    private readonly Lock _lock = new();
    private readonly Dictionary<Guid, Hold> _byId = [];

    // The hash code of a record changes with its properties.
    private readonly HashSet<Hold> _open =
        settings.Bug == Bug.Holds ? new() : new(ReferenceEqualityComparer.Instance);

    public IResult Place(int member, int title)
    {
        var hold = new Hold(Guid.NewGuid(), member, title, DateTime.UtcNow);
        lock (_lock)
        {
            _byId.Add(hold.Id, hold);
            _open.Add(hold);
            return Results.Created($"/holds/{hold.Id}", _open.Count(other => other.Title == title));
        }
    }

    public IResult Find(Guid id)
    {
        lock (_lock)
            return _byId.TryGetValue(id, out var hold) ? Results.Ok(hold) : Results.NotFound();
    }

    public void Advance()
    {
        lock (_lock)
        {
            foreach (var hold in _byId.Values.ToList())
            {
                var age = DateTime.UtcNow - hold.Placed;
                if (age > Lifetime)
                {
                    _byId.Remove(hold.Id);
                    _open.Remove(hold);
                }
                else if (age > FetchTime && hold.PickupSlip is null)
                {
                    hold.PickupSlip =
                        $"Hold {hold.Id}\nTitle {hold.Title}\nFor member {hold.Member}\n"
                        + $"Placed {hold.Placed:R}\nKeep until {hold.Placed + Lifetime:R}";
                    postroom.Send(hold.Member, "Your hold is ready", hold.Title, Lifetime - FetchTime);
                }
            }
        }
    }
}

public sealed record SorterReport(int Member, string Tag, int[] SensorTrace);

/// <summary>Books in what the sorting machine reports. An error report carries the message.</summary>
public sealed class BookDrop(Settings settings, Ledger ledger) : BackgroundService
{
    private readonly Channel<SorterReport> _reports = Channel.CreateBounded<SorterReport>(100);

    public IResult Accept(SorterReport report) =>
        _reports.Writer.TryWrite(report)
            ? Results.Accepted()
            : Results.StatusCode(StatusCodes.Status429TooManyRequests);

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        await foreach (var report in _reports.Reader.ReadAllAsync(stopping))
        {
            // Without a scope for each message, the attachment goes to the scope of the whole process.
            using var scope = settings.Bug == Bug.Returns ? null : SentrySdk.PushScope();
            Describe(report);
            try
            {
                await Task.Delay(TimeSpan.FromMilliseconds(40), stopping);
                ledger.CloseOldest(report.Member);
            }
            catch (Exception e) when (!stopping.IsCancellationRequested)
            {
                SentrySdk.CaptureException(e);
            }
        }
    }

    private static void Describe(SorterReport report) =>
        SentrySdk.ConfigureScope(scope =>
        {
            scope.SetTag("tag", report.Tag);
            scope.AddAttachment(JsonSerializer.SerializeToUtf8Bytes(report), "report.json");
        });
}
