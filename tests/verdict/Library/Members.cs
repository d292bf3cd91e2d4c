using System.Net;
using System.Security.Claims;
using System.Threading.Channels;
using Humanizer;
using Ical.Net;
using Ical.Net.CalendarComponents;
using Ical.Net.DataTypes;
using Ical.Net.Serialization;
using Microsoft.Extensions.Caching.Memory;
using MimeKit;
using SmartFormat;

namespace Library;

public sealed record Visit(string Token, ClaimsPrincipal User, DateTime Started, DateTime Expires);

/// <summary>Members are signed in for a few seconds, and the kiosks in the hall for the day.</summary>
public sealed class Sessions(Settings settings)
{
    private readonly Lock _lock = new();
    private readonly Dictionary<string, Visit> _visits = [];
    private readonly PriorityQueue<Visit, DateTime> _expiries = new();

    public IResult SignIn(int member, string browser)
    {
        var token = Guid.NewGuid().ToString("N");
        Open(token, TimeSpan.FromSeconds(8), new Claim("member", $"{member}"), new Claim("browser", browser));
        return Results.Created($"/sessions/{token}", null);
    }

    public void OpenKiosk(int id) => Open($"kiosk-{id}", TimeSpan.FromHours(12), new Claim("kiosk", $"{id}"));

    public IResult Find(string token)
    {
        lock (_lock)
            return _visits.TryGetValue(token, out var visit) && visit.Expires > DateTime.UtcNow
                ? Results.Ok(visit.User.Claims.ToDictionary(claim => claim.Type, claim => claim.Value))
                : Results.Unauthorized();
    }

    public void Sweep()
    {
        lock (_lock)
            while (_expiries.TryPeek(out var first, out _) && first.Expires <= DateTime.UtcNow)
                _visits.Remove(_expiries.Dequeue().Token);
    }

    private void Open(string token, TimeSpan lifetime, params Claim[] claims)
    {
        var now = DateTime.UtcNow;
        var visit = new Visit(token, new(new ClaimsIdentity(claims, "card")), now, now + lifetime);

        // The sweep stops at the first visit that is still valid, so the oldest must not simply come first.
        lock (_lock)
            if (_visits.TryAdd(token, visit))
                _expiries.Enqueue(visit, settings.Bug == Bug.Sessions ? visit.Started : visit.Expires);
    }
}

public sealed record Notice(MimeMessage Mail, int Failures);

/// <summary>Hands mail to the relay, and tries again later when that fails.</summary>
public sealed class Postroom(Settings settings, HttpClient relay) : BackgroundService
{
    private const int MaxFailures = 3;
    private const string Letter = "Dear member {0},\n\n{1}: title {2} is yours for {3}.\n\nYour library";

    private readonly SmartFormatter _formatter = Smart.CreateDefaultSmartFormat();
    private readonly Channel<Notice> _fresh = Channel.CreateBounded<Notice>(100);
    private readonly PriorityQueue<Notice, DateTime> _deferred = new();

    public void Send(int member, string subject, int title, TimeSpan period)
    {
        string text;
        lock (_formatter)
            text = _formatter.Format(Letter, member, subject, title, period.Humanize());
        var mail = new MimeMessage
        {
            Subject = subject,
            Body = new TextPart("plain") { Text = text },
        };
        mail.From.Add(MailboxAddress.Parse("desk@library.invalid"));
        mail.To.Add(MailboxAddress.Parse($"{member}@members.invalid"));
        _fresh.Writer.TryWrite(new Notice(mail, 0));
    }

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(250));
        while (await timer.WaitForNextTickAsync(stopping))
        {
            while (_deferred.TryPeek(out _, out var due) && due <= DateTime.UtcNow)
                await DeliverAsync(_deferred.Dequeue(), stopping);
            while (_fresh.Reader.TryRead(out var notice))
                await DeliverAsync(notice, stopping);
        }
    }

    private async Task DeliverAsync(Notice notice, CancellationToken stopping)
    {
        if (await TryPostAsync(notice.Mail, stopping))
            return;

        // A mailbox that was closed never accepts mail again.
        var failures = notice.Failures + 1;
        var pause = TimeSpan.FromSeconds(Math.Min(Math.Pow(2, failures - 1), 600));
        if (failures < MaxFailures || settings.Bug == Bug.Notices)
            _deferred.Enqueue(notice with { Failures = failures }, DateTime.UtcNow + pause);
        else
            notice.Mail.Dispose();
    }

    private async Task<bool> TryPostAsync(MimeMessage mail, CancellationToken stopping)
    {
        using var bytes = new MemoryStream();
        await mail.WriteToAsync(bytes, stopping);
        try
        {
            var path = $"/mailboxes/{mail.To.Mailboxes.First().LocalPart}";
            using var response = await relay.PostAsync(path, new ByteArrayContent(bytes.ToArray()), stopping);
            return response.StatusCode == HttpStatusCode.Accepted;
        }
        catch (Exception e)
            when (e is HttpRequestException or TaskCanceledException && !stopping.IsCancellationRequested)
        {
            return false;
        }
    }
}

/// <summary>Writes calendars of due dates in the background, and waits for them at shutdown.</summary>
public sealed class Calendars(Settings settings, Ledger ledger, IMemoryCache cache) : IHostedService
{
    private readonly List<Task> _running = [];

    public IResult Refresh(int member)
    {
        lock (_running)
        {
            if (settings.Bug != Bug.Calendars)
                _running.RemoveAll(task => task.IsCompleted);
            _running.Add(Task.Run(() => Write(member)));
        }

        return Results.Accepted($"/members/{member}/calendar");
    }

    public IResult Find(int member) =>
        cache.Get<string>(("calendar", member)) is { } text
            ? Results.Text(text, "text/calendar")
            : Results.NotFound();

    public Task StartAsync(CancellationToken cancellation) => Task.CompletedTask;

    public Task StopAsync(CancellationToken cancellation)
    {
        lock (_running)
            return Task.WhenAll(_running).WaitAsync(cancellation);
    }

    private string? Write(int member)
    {
        var calendar = new Calendar();
        foreach (var loan in ledger.Of(member))
            calendar.Events.Add(
                new CalendarEvent { Summary = $"Return {loan.Title}", Start = new CalDateTime(loan.Due) }
            );
        return cache.Set(
            ("calendar", member),
            new CalendarSerializer().SerializeToString(calendar),
            new MemoryCacheEntryOptions().SetSize(1).SetAbsoluteExpiration(TimeSpan.FromSeconds(8))
        );
    }
}
