namespace Shop;

/// <summary>Mocks of what the service calls: a stock service, a slow webhook and an OTLP collector.</summary>
static class Dependencies
{
    public static Task Start()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls(Program.DependencyUrl);
        var app = builder.Build();
        app.MapGet("/stock", Stock);
        app.MapGet("/big", () => new string('b', 200_000));
        app.MapPost("/slow", () => Task.Delay(3000));
        app.MapPost("/v1/{kind}", (HttpRequest request) => request.Body.CopyToAsync(Stream.Null));
        return app.StartAsync();
    }

    static async Task<string> Stock()
    {
        await Task.Delay(Random.Shared.Next(5, 150));
        return """{"n":1}""";
    }
}
