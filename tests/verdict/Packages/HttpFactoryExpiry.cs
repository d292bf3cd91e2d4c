using Microsoft.Extensions.DependencyInjection;

namespace Packages;

/// <summary>No leak: handlers outlive their disposed provider, but expire after two minutes.</summary>
static class HttpFactoryExpiry
{
    public const int PerStep = 30;

    public static void Operate(int id)
    {
        using var services = new ServiceCollection().AddHttpClient().BuildServiceProvider();
        services.GetRequiredService<IHttpClientFactory>().CreateClient().Dispose();
    }
}
