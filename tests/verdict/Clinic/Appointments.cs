using System.Collections.Concurrent;
using BitFaster.Caching.Lru;
using GraphQL;
using GraphQL.SystemTextJson;
using GraphQL.Types;
using log4net;
using Microsoft.Extensions.Options;

namespace Clinic;

public sealed record Booking(int Patient, int Doctor, int Day, string Reason);

public sealed record Appointment(Guid Id, Booking Booking, string Plan, DateTime BookedAt);

/// <summary>The appointments that have not gone to the archive yet.</summary>
public sealed class Diary
{
    private readonly ConcurrentDictionary<Guid, Appointment> _open = new();

    public void Add(Appointment appointment) => _open[appointment.Id] = appointment;

    public Appointment[] Of(int doctor) => [.. _open.Values.Where(open => open.Booking.Doctor == doctor)];

    public void Archive()
    {
        foreach (var old in _open.Values.Where(open => open.BookedAt < DateTime.UtcNow.AddSeconds(-10)))
            _open.TryRemove(old.Id, out _);
    }
}

public sealed class BookingOptions
{
    public int HorizonDays { get; set; } = 28;
}

/// <summary>Says which days can be booked, and follows changes to the configuration.</summary>
public sealed class BookingPolicy : IDisposable
{
    private readonly IDisposable? _subscription;
    private HashSet<int> _openDays;

    public BookingPolicy(IOptionsMonitor<BookingOptions> options, Settings settings)
    {
        _openDays = OpenDays(options.CurrentValue);
        var subscription = options.OnChange(changed => _openDays = OpenDays(changed));
        if (settings.Bug != Bug.Policies)
            _subscription = subscription;
    }

    public bool Allows(Booking booking) => _openDays.Contains(booking.Day);

    public void Dispose() => _subscription?.Dispose();

    private static HashSet<int> OpenDays(BookingOptions options) =>
        [.. Enumerable.Range(0, options.HorizonDays).Where(day => day % 7 != 6)];
}

public sealed class Reception(
    Settings settings,
    BookingPolicy policy,
    Insurer insurer,
    Diary diary,
    Outbox outbox
)
{
    public async Task<IResult> BookAsync(Booking booking)
    {
        if (!policy.Allows(booking))
            return Results.Conflict();
        var cover = await insurer.CheckCoverAsync(booking.Patient);
        var appointment = new Appointment(Guid.NewGuid(), booking, cover.Plan, DateTime.UtcNow);
        diary.Add(appointment);
        AuditLogOf(appointment).Info($"Booked {appointment.Id} with doctor {booking.Doctor}");
        outbox.Send(booking.Patient, $"Your appointment {appointment.Id} is on day {booking.Day}.");
        return Results.Ok(appointment);
    }

    private ILog AuditLogOf(Appointment appointment) =>
        LogManager.GetLogger(
            typeof(Reception).Assembly,
            settings.Bug == Bug.Loggers
                ? $"Audit.{appointment.Id}"
                : $"Audit.Doctor{appointment.Booking.Doctor}"
        );
}

/// <summary>Two of these are equal only if they share the very same array.</summary>
public sealed record SlotQuery(int Day, int[] Doctors);

public sealed record Slot(int Doctor, int Day, TimeOnly Start);

/// <summary>Works out the rota's slots. There are few different queries, so it remembers all answers.</summary>
public sealed class SlotFinder(Settings settings)
{
    private readonly ConcurrentDictionary<object, List<Slot>> _answers = new();

    public List<Slot> Search(SlotQuery query)
    {
        object key = settings.Bug == Bug.Searches ? query : $"{query.Day}:{string.Join(',', query.Doctors)}";
        return _answers.GetOrAdd(key, _ =>
            [
                .. query.Doctors.SelectMany(doctor =>
                    Enumerable.Range(9, 4).Select(hour => new Slot(doctor, query.Day, new TimeOnly(hour, 0)))
                ),
            ]
        );
    }
}

public sealed record PortalQuery(string Query);

/// <summary>The GraphQL endpoint of the patients' app, with a bounded cache of parsed queries.</summary>
public sealed class Portal
{
    private readonly ConcurrentLru<string, GraphQLParser.AST.GraphQLDocument> _documents = new(64);
    private readonly DocumentExecuter _executer = new();
    private readonly GraphQLSerializer _serializer = new();
    private readonly Schema _schema;

    public Portal(Diary diary)
    {
        var visit = new ObjectGraphType<Appointment> { Name = "Visit" };
        visit.Field("plan", appointment => appointment.Plan);
        visit.Field("day", appointment => appointment.Booking.Day);
        visit.Field("patient", appointment => appointment.Booking.Patient);
        var root = new ObjectGraphType { Name = "Query" };
        root.Field("visits", new ListGraphType(visit))
            .Argument<IntGraphType>("doctor")
            .Argument<IntGraphType>("first")
            .Resolve(field =>
                diary.Of(field.GetArgument<int>("doctor")).Take(field.GetArgument<int>("first"))
            );
        _schema = new Schema { Query = root };
        _schema.Initialize();
    }

    public async Task<IResult> AnswerAsync(PortalQuery request)
    {
        var document = _documents.GetOrAdd(request.Query, text => GraphQLParser.Parser.Parse(text));
        var result = await _executer.ExecuteAsync(
            new ExecutionOptions
            {
                Schema = _schema,
                Query = request.Query,
                Document = document,
            }
        );
        return Results.Text(
            _serializer.Serialize(result),
            "application/json",
            statusCode: result.Errors is null ? 200 : 400
        );
    }
}
