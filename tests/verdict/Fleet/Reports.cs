using System.Globalization;
using CsvHelper;
using Dapper;
using Microsoft.Data.Sqlite;
using Microsoft.IO;
using NodaTime;
using Scriban;
using Scriban.Runtime;

namespace Fleet;

public sealed record TripRow(long Chauffeur, long Ended, double Metres, string Destination);

public sealed class TripTotals
{
    public long Trips { get; set; }
    public double Metres { get; set; }
}

/// <summary>The finished trips.</summary>
public sealed class TripStore
{
    private static readonly Duration[] Periods = [Duration.FromSeconds(10), Duration.FromMinutes(1)];

    private readonly Settings _settings;
    private readonly IClock _clock;

    public TripStore(Settings settings, IClock clock)
    {
        (_settings, _clock) = (settings, clock);
        using var db = Open();
        db.Execute(
            """
            PRAGMA journal_mode = WAL;
            DROP TABLE IF EXISTS trips;
            CREATE TABLE trips (
                id INTEGER PRIMARY KEY, vehicle INTEGER, chauffeur INTEGER, ended INTEGER, metres REAL,
                route TEXT, destination TEXT DEFAULT ''
            );
            CREATE INDEX by_vehicle ON trips (vehicle, ended);
            """
        );
    }

    public long Save(Trip trip, Instant end)
    {
        using var db = Open();
        return db.ExecuteScalar<long>(
            """
            INSERT INTO trips (vehicle, chauffeur, ended, metres, route)
            VALUES (@Vehicle, @Chauffeur, @Ended, @Metres, @Route) RETURNING id
            """,
            new
            {
                trip.Start.Vehicle,
                trip.Start.Chauffeur,
                Ended = end.ToUnixTimeSeconds(),
                trip.Metres,
                trip.Route,
            }
        );
    }

    public void SetDestination(long id, string? address)
    {
        using var db = Open();
        db.Execute("UPDATE trips SET destination = @address WHERE id = @id", new { id, address });
    }

    public List<TripRow> Latest(int vehicle)
    {
        using var db = Open();
        return db.Query<TripRow>(
                """
                SELECT chauffeur, ended, metres, destination FROM trips
                WHERE vehicle = @vehicle ORDER BY ended DESC LIMIT 10
                """,
                new { vehicle }
            )
            .AsList();
    }

    public TripTotals[] Totals(int vehicle, int minMetres)
    {
        // Dapper keeps a plan for each text that is run more than once.
        var filter =
            _settings.Bug == Bug.History
                ? $"vehicle = {vehicle} AND metres >= {minMetres}"
                : "vehicle = @vehicle AND metres >= @minMetres";
        var sql = $"SELECT count(*) trips, total(metres) metres FROM trips WHERE {filter} AND ended > @since";
        using var db = Open();
        return
        [
            .. Periods.Select(period =>
                db.QuerySingle<TripTotals>(
                    sql,
                    new
                    {
                        vehicle,
                        minMetres,
                        since = Ago(period),
                    }
                )
            ),
        ];
    }

    public void Prune()
    {
        using var db = Open();
        db.Execute("DELETE FROM trips WHERE ended < @limit", new { limit = Ago(Periods[^1]) });
    }

    private long Ago(Duration period) => (_clock.GetCurrentInstant() - period).ToUnixTimeSeconds();

    private SqliteConnection Open()
    {
        var db = new SqliteConnection($"Data Source=fleet-{_settings.Port}.db");
        db.Open();
        db.Execute("PRAGMA synchronous = OFF");
        return db;
    }
}

public sealed class Housekeeping(TripStore trips) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromSeconds(10));
        while (await timer.WaitForNextTickAsync(stopping))
            trips.Prune();
    }
}

public sealed class Reports(
    Settings settings,
    TripStore trips,
    RecyclableMemoryStreamManager streams,
    IClock clock
)
{
    private static readonly DateTimeZone Zone = DateTimeZoneProviders.Tzdb["Europe/Amsterdam"];
    private static readonly Template Page = Template.Parse(
        """
        Logbook of vehicle {{ vehicle }}, {{ printed }}
        {{ for trip in trips }}{{ trip.metres | math.round }} m to {{ trip.destination }}
        {{ end }}
        """
    );

    // A context is costly to make, so one is shared under a lock.
    private readonly TemplateContext _context = new();
    private readonly Lock _lock = new();

    public string Logbook(int vehicle)
    {
        var model = new ScriptObject
        {
            ["vehicle"] = vehicle,
            ["printed"] = clock.GetCurrentInstant().InZone(Zone).LocalDateTime.ToString(),
            ["trips"] = trips.Latest(vehicle),
        };
        lock (_lock)
        {
            _context.PushGlobal(model);
            try
            {
                return Page.Render(_context);
            }
            finally
            {
                if (settings.Bug != Bug.Reports)
                    _context.PopGlobal();
            }
        }
    }

    public async Task ExportAsync(int vehicle, HttpResponse response)
    {
        using var stream = streams.GetStream();
        using (
            var csv = new CsvWriter(new StreamWriter(stream, leaveOpen: true), CultureInfo.InvariantCulture)
        )
            csv.WriteRecords(trips.Latest(vehicle));
        response.ContentType = "text/csv";
        response.ContentLength = stream.Length;
        stream.Position = 0;
        await stream.CopyToAsync(response.Body);
    }
}
