using System.Buffers;
using System.Collections.Concurrent;
using System.Text.Json;
using System.Threading.Channels;
using CommunityToolkit.Mvvm.Messaging;
using MQTTnet.Server;
using NetTopologySuite.Geometries;
using NodaTime;

namespace Fleet;

/// <summary>What a vehicle's unit reports. X and Y are metres on the operator's grid.</summary>
public sealed record Reading(
    int Vehicle,
    int Chauffeur,
    double X,
    double Y,
    double Speed,
    double Fuel,
    bool Ignition
);

public sealed class Fix(Reading reading, Fix? previous)
{
    public Reading Reading { get; } = reading;
    public Coordinate Place { get; } = new(reading.X, reading.Y);
    public Fix? Previous { get; set; } = previous;
    public double Step => Previous?.Place.Distance(Place) ?? 0;
    public double Braking => (Previous?.Reading.Speed ?? 0) - Reading.Speed;
}

public sealed class Vehicle
{
    public Fix? LastFix { get; set; }
    public Trip? Trip { get; set; }
    public int? Fence { get; set; }
}

/// <summary>A trip under way. It raises one alert if the unit falls silent.</summary>
public sealed class Trip : IDisposable
{
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(15);

    private readonly List<Coordinate> _route = [];
    private readonly Timer _watchdog;
    private int _silentChecks;

    public Trip(Reading start, Alerts alerts)
    {
        Start = start;
        _watchdog = new Timer(
            _ =>
            {
                if (Interlocked.Increment(ref _silentChecks) == 2)
                    _ = alerts.RaiseAsync(Start.Vehicle, "no signal");
            },
            null,
            Patience,
            Patience
        );
    }

    public Reading Start { get; }
    public double Metres { get; private set; }
    public string Route => string.Join(' ', _route.Select(place => $"{place.X:F0},{place.Y:F0}"));

    public void Add(Fix fix)
    {
        Volatile.Write(ref _silentChecks, 0);
        Metres += fix.Step;
        if (_route.Count < 200)
            _route.Add(fix.Place);
    }

    public void Dispose() => _watchdog.Dispose();
}

/// <summary>Takes readings from the broker and applies them in order.</summary>
public sealed class Tracker(
    Settings settings,
    Geofences fences,
    Alerts alerts,
    TripStore trips,
    AddressResolver addresses,
    IMessenger messenger,
    IClock clock
) : BackgroundService
{
    public const int Vehicles = 80;

    private readonly ConcurrentDictionary<int, Vehicle> _vehicles = new();
    private readonly Channel<Reading> _readings = Channel.CreateBounded<Reading>(1_000);

    public IEnumerable<Reading?> Positions() => _vehicles.Values.Select(vehicle => vehicle.LastFix?.Reading);

    public async Task ReceiveAsync(InterceptingPublishEventArgs publish)
    {
        if (publish.ApplicationMessage.Topic != "readings")
            return;
        var reading = JsonSerializer.Deserialize<Reading>(publish.ApplicationMessage.Payload.ToArray());
        if (reading is { Vehicle: >= 0 and < Vehicles })
            await _readings.Writer.WriteAsync(reading, publish.CancellationToken);
    }

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        await foreach (var reading in _readings.Reader.ReadAllAsync(stopping))
        {
            var vehicle = _vehicles.GetOrAdd(reading.Vehicle, _ => new Vehicle());
            var fix = Advance(vehicle, reading);
            UpdateTrip(vehicle, fix);
            messenger.Send(reading, reading.Vehicle);
            await alerts.CheckAsync(fix);

            var fence = fences.At(fix.Place);
            if (fence is not null && fence != vehicle.Fence)
                await alerts.RaiseAsync(reading.Vehicle, $"entered site {fence}");
            vehicle.Fence = fence;
        }
    }

    private Fix Advance(Vehicle vehicle, Reading reading)
    {
        // The rules look only one fix back.
        if (settings.Bug != Bug.Trails)
            vehicle.LastFix?.Previous = null;
        return vehicle.LastFix = new Fix(reading, vehicle.LastFix);
    }

    private void UpdateTrip(Vehicle vehicle, Fix fix)
    {
        var reading = fix.Reading;
        if (vehicle.Trip is { } trip)
        {
            trip.Add(fix);
            var handedOver = reading.Chauffeur != trip.Start.Chauffeur;
            if (reading.Ignition && !handedOver)
                return;
            var id = trips.Save(trip, clock.GetCurrentInstant());
            addresses.Request(id, fix.Place);
            vehicle.Trip = null;
            if (!reading.Ignition || settings.Bug != Bug.Watchdogs)
                trip.Dispose();
        }

        if (reading.Ignition)
            vehicle.Trip = new Trip(reading, alerts);
    }
}

/// <summary>A browser that shows one vehicle. A slow one misses readings.</summary>
public sealed class Follower : IRecipient<Reading>
{
    private readonly Channel<Reading> _unsent = Channel.CreateBounded<Reading>(
        new BoundedChannelOptions(4) { FullMode = BoundedChannelFullMode.DropOldest }
    );

    public ChannelReader<Reading> Unsent => _unsent.Reader;

    public void Receive(Reading message) => _unsent.Writer.TryWrite(message);
}

public sealed class LiveMap(Settings settings, IMessenger messenger)
{
    public async Task FollowAsync(int vehicle, HttpContext http)
    {
        var follower = new Follower();
        messenger.Register<Reading, int>(follower, vehicle);
        try
        {
            http.Response.ContentType = "text/event-stream";
            await http.Response.Body.FlushAsync(http.RequestAborted);
            await foreach (var reading in follower.Unsent.ReadAllAsync(http.RequestAborted))
                await http.Response.WriteAsync(
                    $"data: {JsonSerializer.Serialize(reading)}\n\n",
                    http.RequestAborted
                );
        }
        catch (OperationCanceledException)
        {
            // The browser has left.
        }
        finally
        {
            // Without a token, only the default channel is left.
            if (settings.Bug == Bug.Followers)
                messenger.Unregister<Reading>(follower);
            else
                messenger.Unregister<Reading, int>(follower, vehicle);
        }
    }
}
