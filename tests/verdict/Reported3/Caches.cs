using System.IdentityModel.Tokens.Jwt;
using System.Security.Cryptography;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.IdentityModel.Tokens;

namespace Reported3;

/// <summary>Signature providers are cached by key instance, and each token is signed with a new instance.</summary>
public sealed class SigningKeyPerToken(bool repaired) : ICase
{
    private readonly byte[] _secret = RandomNumberGenerator.GetBytes(32);
    private SymmetricSecurityKey? _key;

    public void Step()
    {
        for (var i = 0; i < 300; i++)
            IssueAccessToken();
    }

    private string IssueAccessToken()
    {
        var key = repaired ? _key ??= new SymmetricSecurityKey(_secret) : new SymmetricSecurityKey(_secret);
        var descriptor = new SecurityTokenDescriptor
        {
            Audience = "chat",
            SigningCredentials = new SigningCredentials(key, SecurityAlgorithms.HmacSha256),
        };
        return new JwtSecurityTokenHandler().CreateEncodedJwt(descriptor);
    }
}

/// <summary>When the factory throws, the entry's scope is never popped from an async-local stack.</summary>
public sealed class CacheFactoryThrows(bool repaired) : ICase
{
    private readonly MemoryCache _tariffs = new(new MemoryCacheOptions());

    public void Step()
    {
        for (var i = 0; i < 800; i++)
            LookUpTariff("night");
    }

    private decimal LookUpTariff(string name)
    {
        try
        {
            if (repaired)
                return _tariffs.TryGetValue(name, out decimal known)
                    ? known
                    : _tariffs.Set(name, Download(name));
            return _tariffs.GetOrCreate(name, _ => Download(name));
        }
        catch (TimeoutException)
        {
            return 0;
        }
    }

    private static decimal Download(string name) => throw new TimeoutException($"No answer for {name}");
}
