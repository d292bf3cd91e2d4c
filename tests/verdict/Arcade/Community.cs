using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Diagnostics.Metrics;

namespace Arcade;

public sealed record Standing(int Player, int Points);

public sealed class Leaderboard
{
    private const int PageSize = 20;

    private readonly Lock _gate = new();
    private readonly Settings _settings;
    private readonly Dictionary<int, Standing> _byPlayer;
    private readonly SortedSet<Standing> _ranking;

    public Leaderboard(Settings settings)
    {
        _settings = settings;
        _byPlayer = Enumerable.Range(1, Profiles.Count).ToDictionary(id => id, id => new Standing(id, 0));
        _ranking = new(
            _byPlayer.Values,
            Comparer<Standing>.Create((a, b) => (b.Points, a.Player).CompareTo((a.Points, b.Player)))
        );
    }

    public Standing Award(int player, int points)
    {
        lock (_gate)
        {
            var before = _byPlayer[player];
            var after = _byPlayer[player] = before with { Points = before.Points + points };
            // The bug looks for the old entry under the new score, and so misses it.
            _ranking.Remove(_settings.Bug == Bug.Standings ? after : before);
            _ranking.Add(after);
            return after;
        }
    }

    public Standing[] Page(int page)
    {
        lock (_gate)
            return [.. _ranking.Skip(page * PageSize).Take(PageSize)];
    }
}

public sealed record LobbyView(long Version, ImmutableList<OpenMatch> Matches, LobbyView? Previous);

public sealed record LobbyUpdate(
    long Version,
    bool Whole,
    IEnumerable<OpenMatch> Added,
    IEnumerable<OpenMatch> Removed
);

/// <summary>The matches in play. A client that is one version behind gets only the change.</summary>
public sealed class Lobby(Settings settings)
{
    private readonly Lock _gate = new();
    private volatile LobbyView _current = new(0, [], null);

    public void Opened(OpenMatch match) => Change(matches => matches.Add(match));

    public void Closed(OpenMatch match) => Change(matches => matches.Remove(match));

    public LobbyUpdate Since(long version)
    {
        var now = _current;
        return now.Previous is { } old && old.Version == version
            ? new(now.Version, false, now.Matches.Except(old.Matches), old.Matches.Except(now.Matches))
            : new(now.Version, true, now.Matches, []);
    }

    private void Change(Func<ImmutableList<OpenMatch>, ImmutableList<OpenMatch>> change)
    {
        lock (_gate)
        {
            // The bug keeps the previous view with its own predecessor still attached.
            var previous = settings.Bug == Bug.Lobby ? _current : _current with { Previous = null };
            _current = new LobbyView(previous.Version + 1, change(previous.Matches), previous);
        }
    }
}

public sealed record Party(Guid Id, int Leader, List<int> Invited, DateTime Expires);

/// <summary>Groups of friends who are about to play together.</summary>
public sealed class Parties
{
    private readonly ConcurrentDictionary<Guid, Party> _forming = new();
    private readonly Settings _settings;
    private readonly Meter _meter;

    public Parties(Settings settings, IMeterFactory meters)
    {
        _settings = settings;
        _meter = meters.Create("Arcade.Parties");
        _meter.CreateObservableGauge("parties.invited", () => _forming.Sum(pair => pair.Value.Invited.Count));
    }

    public Guid Form(int leader, int[] friends)
    {
        var party = new Party(Guid.NewGuid(), leader, [.. friends], DateTime.UtcNow.AddSeconds(6));
        _forming[party.Id] = party;
        // A meter keeps its instruments for as long as it lives.
        if (_settings.Bug == Bug.Parties)
            _meter.CreateObservableGauge("party.size", () => party.Invited.Count + 1);
        return party.Id;
    }

    public void Sweep()
    {
        foreach (var (id, party) in _forming)
            if (party.Expires < DateTime.UtcNow)
                _forming.TryRemove(id, out _);
    }
}
