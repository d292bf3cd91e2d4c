using System.Threading.Channels;
using Microsoft.Extensions.Caching.Memory;
using NetTopologySuite.Geometries;
using NetTopologySuite.Index.Quadtree;
using Refit;

namespace Fleet;

public sealed record Site(double X, double Y, double Radius);

public sealed record Fence(int Id, Geometry Area);

/// <summary>The fences around delivery sites. Dispatchers move them as jobs change.</summary>
public sealed class Geofences(Settings settings)
{
    public const int Count = 40;

    private readonly Lock _lock = new();
    private readonly Dictionary<int, Fence> _current = [];
    private readonly Quadtree<Fence> _index = new();

    public IResult Place(int id, Site site)
    {
        if (id is < 0 or >= Count || site.Radius <= 0)
            return Results.BadRequest();
        var fence = new Fence(id, new Point(site.X, site.Y).Buffer(site.Radius, quadrantSegments: 4));
        lock (_lock)
        {
            // The tree finds an item only under the bounds that it was inserted with.
            if (_current.TryGetValue(id, out var old))
                _index.Remove((settings.Bug == Bug.Fences ? fence : old).Area.EnvelopeInternal, old);
            _current[id] = fence;
            _index.Insert(fence.Area.EnvelopeInternal, fence);
        }

        return Results.NoContent();
    }

    public int? At(Coordinate place)
    {
        var point = new Point(place);
        lock (_lock)
            return _index
                .Query(point.EnvelopeInternal)
                .FirstOrDefault(fence => _current[fence.Id].Area.Contains(point))
                ?.Id;
    }
}

public sealed record Address(string Street, string Town);

public interface IMaps
{
    [Get("/addresses/{east}/{north}")]
    Task<Address> FindAsync(int east, int north, CancellationToken cancellation);
}

public sealed record AddressRequest(long Trip, Coordinate Place);

/// <summary>Adds the address of its end to each finished trip.</summary>
public sealed class AddressResolver(
    Settings settings,
    IMaps maps,
    IMemoryCache cache,
    TripStore trips,
    ILogger<AddressResolver> log
) : BackgroundService
{
    private readonly Channel<AddressRequest> _requests =
        settings.Bug == Bug.Addresses
            ? Channel.CreateUnbounded<AddressRequest>()
            : Channel.CreateBounded<AddressRequest>(200);

    public void Request(long trip, Coordinate place) => _requests.Writer.TryWrite(new(trip, place));

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        // The provider fails now and then, so the loop has to start again.
        do
        {
            try
            {
                await foreach (var request in _requests.Reader.ReadAllAsync(stopping))
                    trips.SetDestination(request.Trip, await FindAsync(request.Place, stopping));
            }
            catch (Exception e) when (!stopping.IsCancellationRequested)
            {
                log.LogInformation(e, "An address look-up failed");
            }
        } while (settings.Bug != Bug.Addresses);
    }

    private async Task<string?> FindAsync(Coordinate place, CancellationToken stopping)
    {
        var (east, north) = ((int)place.X / 250, (int)place.Y / 250);
        return await cache.GetOrCreateAsync((east, north), async entry =>
        {
            entry.SetSize(1).SetAbsoluteExpiration(TimeSpan.FromSeconds(15));
            var address = await maps.FindAsync(east, north, stopping);
            return $"{address.Street}, {address.Town}";
        });
    }
}
