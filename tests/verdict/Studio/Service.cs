using Proto;

namespace Studio;

/// <summary>A publishing back end: drafts, pages, exports, media and live captions.</summary>
public static class Service
{
    public static async Task RunAsync(Settings settings)
    {
        var builder = Hosting.Create(settings.Port);
        AddInfrastructure(builder.Services, settings);
        AddStudio(builder.Services, settings);

        await using var app = builder.Build();
        MapStories(app);
        MapMedia(app);
        app.MapGet("/admin/memory", () => GC.GetTotalMemory(forceFullCollection: true));
        await app.ServeAsync();
    }

    private static void AddInfrastructure(IServiceCollection services, Settings settings)
    {
        services.AddMemoryCache(cache =>
        {
            cache.SizeLimit = 300;
            cache.ExpirationScanFrequency = TimeSpan.FromSeconds(2);
        });
        services.AddSingleton(_ => new ActorSystem());
        services.AddSingleton(_ => new HttpClient(new SocketsHttpHandler { UseProxy = false })
        {
            BaseAddress = new Uri(settings.Partners),
            Timeout = TimeSpan.FromSeconds(2),
        });
    }

    private static void AddStudio(IServiceCollection services, Settings settings)
    {
        services.AddSingleton(settings).AddSingleton<Drafts>().AddSingleton<Pages>().AddSingleton<Exports>();
        services.AddSingleton<NewsBoard>().AddSingleton<Uploads>().AddSingleton<Thumbnails>();
        services.AddSingleton<Transcoder>().AddSingleton<LiveCaptions>();
        services.AddSingleton<RevisionLog>().AddSingleton<Archive>();
        services.AddHostedService(provider => provider.GetRequiredService<RevisionLog>());
        services.AddHostedService(provider => provider.GetRequiredService<Archive>());
        services.AddHostedService<Housekeeping>();
    }

    private static void MapStories(WebApplication app)
    {
        app.MapGet("/board", (NewsBoard board) => board.Lines());
        app.MapPost("/wire", (WireItem item, NewsBoard board) => board.Post(item));

        var stories = app.MapGroup($"/stories/{{story:int:range(0,{Drafts.Stories - 1})}}");
        stories.MapPut("/draft", (int story, Edit edit, Drafts drafts) => drafts.Save(story, edit));
        stories.MapPost("/undo", (int story, Drafts drafts) => drafts.Undo(story));
        stories.MapPost("/redo", (int story, Drafts drafts) => drafts.Redo(story));
        stories.MapGet("/page", (int story, HttpRequest request, Pages pages) =>
            Results.Content(pages.Render(story, request.QueryString.ToString()), "text/html")
        );
        stories.MapPost("/publish", (int story, Pages pages, Archive archive) =>
            archive.Submit(new Edition(story, pages.Republish(story), DateTime.UtcNow))
        );
        stories.MapGet("/export", (int story, int columns, Exports exports) => exports.Run(story, columns));
    }

    private static void MapMedia(WebApplication app)
    {
        app.MapPost("/uploads", (Uploads uploads) => uploads.Begin());
        app.MapPatch("/uploads/{id:guid}", (Guid id, long crc, HttpRequest request, Uploads uploads) =>
            uploads.AppendAsync(id, crc, request)
        );
        app.MapPost("/uploads/{id:guid}/finish", (Guid id, Uploads uploads, Transcoder transcoder) =>
            uploads.Finish(id) is { } bytes ? transcoder.Start(id, bytes) : Results.NotFound()
        );
        app.MapGet("/transcodes", (Transcoder transcoder) => transcoder.Progress.ToArray());
        app.MapGet("/thumbnails/{picture:int}", (int picture, int width, Thumbnails thumbnails) =>
            thumbnails.Draw(picture, width)
        );

        var channels = app.MapGroup($"/channels/{{channel:int:range(0,{LiveCaptions.Channels - 1})}}");
        channels.MapPost("/captions", (int channel, Cue cue, LiveCaptions captions) =>
            captions.Receive(channel, cue)
        );
        channels.MapGet("/captions", (int channel, LiveCaptions captions) => captions.OnScreen(channel));
    }
}

public sealed class Housekeeping(Uploads uploads, NewsBoard board) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromSeconds(1));
        while (await timer.WaitForNextTickAsync(stopping))
        {
            uploads.Sweep();
            board.Tick();
        }
    }
}
