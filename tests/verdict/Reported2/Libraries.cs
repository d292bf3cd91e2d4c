using Castle.MicroKernel.Registration;
using Castle.Windsor;
using HandlebarsDotNet;
using LiteDB;
using WireMock.RequestBuilders;
using WireMock.ResponseBuilders;
using WireMock.Server;
using WireMock.Settings;

namespace Reported2;

/// <summary>The container tracks a component with a disposable dependency until it is released.</summary>
public sealed class WindsorUnreleased : ICase
{
    private static readonly WindsorContainer Container = new();
    private readonly bool _repaired;

    public WindsorUnreleased(bool repaired)
    {
        _repaired = repaired;
        Container.Register(
            Component.For<RoleManager>().LifestyleTransient(),
            Component.For<RoleRepository>().LifestyleTransient()
        );
    }

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            CheckPermission("editor");
    }

    private void CheckPermission(string role)
    {
        var roles = Container.Resolve<RoleManager>();
        roles.Exists(role);
        if (_repaired)
            Container.Release(roles);
    }
}

public sealed class RoleManager(RoleRepository repository)
{
    public bool Exists(string role) => repository.Names.Contains(role);
}

public sealed class RoleRepository : IDisposable
{
    public List<string> Names { get; } = ["owner", "editor", "reader"];

    public void Dispose() => Names.Clear();
}

/// <summary>Every distinct expression text is compiled and kept in a static cache.</summary>
public sealed class LiteDbExpressions(bool repaired) : ICase
{
    private readonly LiteDatabase _database = new(new MemoryStream());
    private long _cutoff = 1_000_000;

    public void Step()
    {
        for (var i = 0; i < 80; i++)
            CountOlderThan(_cutoff++);
    }

    private int CountOlderThan(long cutoff) =>
        _database
            .GetCollection("samples")
            .Count(repaired ? BsonExpression.Create("$.Time < @0", cutoff) : Query.LT("Time", cutoff));
}

/// <summary>Each compilation on a shared environment leaves subscriptions to its configuration.</summary>
public sealed class HandlebarsRecompile(bool repaired) : ICase
{
    private const string Source = "Dear {{name}}, your parcel has left.";
    private HandlebarsTemplate<object, object>? _compiled;

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            RenderLetter($"customer {i}");
    }

    private string RenderLetter(string name)
    {
        var template = repaired ? _compiled ??= Handlebars.Compile(Source) : Handlebars.Compile(Source);
        return template(new { name });
    }
}

/// <summary>A long-lived mock server logs every request unless it is given a limit.</summary>
public sealed class WireMockRequestLog : ICase
{
    private readonly WireMockServer _server;
    private readonly HttpClient _client = new(new SocketsHttpHandler { UseProxy = false });

    public WireMockRequestLog(bool repaired)
    {
        _server = WireMockServer.Start(
            new WireMockServerSettings
            {
                Urls = ["http://127.0.0.1:0"],
                MaxRequestLogCount = repaired ? 20 : null,
            }
        );
        _server
            .Given(Request.Create().WithPath("/rates").UsingGet())
            .RespondWith(Response.Create().WithBody("1.07"));
    }

    public void Step()
    {
        for (var i = 0; i < 80; i++)
            _client.GetStringAsync($"http://127.0.0.1:{_server.Port}/rates?day={i}").GetAwaiter().GetResult();
    }
}
