using System.Collections.Concurrent;
using System.Security.Cryptography;
using LiteDB;
using Microsoft.IdentityModel.JsonWebTokens;
using Microsoft.IdentityModel.Tokens;

namespace Arcade;

public sealed class Profile
{
    public int Id { get; set; }
    public string Name { get; set; } = "";
    public int Gems { get; set; }
}

public sealed class Profiles(ILiteDatabase database)
{
    public const int Count = 3_000;

    private readonly ILiteCollection<Profile> _profiles = database.GetCollection<Profile>();

    public void Seed() =>
        _profiles.Upsert(
            Enumerable.Range(1, Count).Select(id => new Profile { Id = id, Name = $"player{id}" })
        );

    public Profile Find(int player) => _profiles.FindById(player);

    public void Save(Profile profile) => _profiles.Update(profile);
}

public sealed class Tokens
{
    private readonly JsonWebTokenHandler _handler = new();
    private readonly SigningCredentials _signing;
    private readonly TokenValidationParameters _validation;

    public Tokens()
    {
        var key = new SymmetricSecurityKey(RandomNumberGenerator.GetBytes(32));
        _signing = new SigningCredentials(key, SecurityAlgorithms.HmacSha256);
        _validation = new()
        {
            IssuerSigningKey = key,
            ValidIssuer = "arcade",
            ValidAudience = "game",
        };
    }

    public string Issue(int player) =>
        _handler.CreateToken(
            new SecurityTokenDescriptor
            {
                Issuer = "arcade",
                Audience = "game",
                Claims = new Dictionary<string, object> { ["sub"] = $"{player}" },
                SigningCredentials = _signing,
            }
        );

    public async Task<bool> BelongsToAsync(string token, int player) =>
        await _handler.ValidateTokenAsync(token, _validation)
            is { IsValid: true, SecurityToken: JsonWebToken jwt }
        && jwt.Subject == $"{player}";
}

/// <summary>Lets a request through if its token is that of the player in the path.</summary>
public sealed class SignedInFilter(Tokens tokens, Presence presence) : IEndpointFilter
{
    public async ValueTask<object?> InvokeAsync(
        EndpointFilterInvocationContext context,
        EndpointFilterDelegate next
    )
    {
        var http = context.HttpContext;
        var player = Convert.ToInt32(http.GetRouteValue("player"));
        var token = http.Request.Headers.Authorization.ToString().Replace("Bearer ", "");
        if (!await tokens.BelongsToAsync(token, player))
            return Results.Unauthorized();
        presence.Touch(player);
        return await next(context);
    }
}

/// <summary>A player's stay online, which earns energy as time passes.</summary>
public sealed class PlayerSession : IDisposable
{
    private readonly Timer _recharge;
    private int _energy;

    public PlayerSession()
    {
        var period = TimeSpan.FromSeconds(5);
        using (ExecutionContext.SuppressFlow())
            _recharge = new Timer(_ => Interlocked.Increment(ref _energy), null, period, period);
    }

    public long LastSeen { get; set; } = Environment.TickCount64;

    public void Dispose() => _recharge.Dispose();
}

public sealed class Presence(Settings settings)
{
    private const int IdleMilliseconds = 8_000;

    private readonly ConcurrentDictionary<int, Lazy<PlayerSession>> _online = new();

    public void SignIn(int player) =>
        _online.GetOrAdd(player, _ => new(() => new PlayerSession())).Value.LastSeen =
            Environment.TickCount64;

    public void Touch(int player)
    {
        if (_online.TryGetValue(player, out var session))
            session.Value.LastSeen = Environment.TickCount64;
    }

    public void Sweep()
    {
        foreach (var (player, session) in _online)
        {
            if (Environment.TickCount64 - session.Value.LastSeen < IdleMilliseconds)
                continue;
            // The bug forgets the session and leaves its timer running.
            if (_online.TryRemove(player, out _) && settings.Bug != Bug.Presence)
                session.Value.Dispose();
        }
    }
}
