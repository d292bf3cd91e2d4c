using System.Text;
using System.Text.Json;
using System.Threading.Channels;
using Castle.MicroKernel.Registration;
using Castle.Windsor;
using DotLiquid;
using ICSharpCode.SharpZipLib.Zip;
using Microsoft.Extensions.Caching.Memory;

namespace Studio;

public sealed record PageKey(int Story, string Query);

/// <summary>Caches rendered pages, and knows their keys so that it can drop those of one section.</summary>
public sealed class Pages(Settings settings, Drafts drafts, IMemoryCache cache)
{
    private const int Sections = 3;
    private static readonly Template Layout = Template.Parse(
        "<html><head><link rel='canonical' href='/stories/{{ story }}/page'></head>"
            + "<body><article>{{ body }}</article><a href='/subscribe{{ query | escape }}'>Subscribe</a>"
    );

    private readonly HashSet<PageKey>[] _keysBySection =
    [
        .. Enumerable.Range(0, Sections).Select(_ => new HashSet<PageKey>()),
    ];

    public string Render(int story, string query)
    {
        var key = new PageKey(story, query);
        if (cache.Get<string>(key) is { } cached)
            return cached;
        var page = Layout.Render(
            Hash.FromAnonymousObject(
                new
                {
                    story,
                    query,
                    body = drafts.Text(story),
                }
            )
        );
        var entry = new MemoryCacheEntryOptions().SetSize(1).SetAbsoluteExpiration(TimeSpan.FromSeconds(5));

        // The cache forgets a page by itself, but the index has to be told.
        if (settings.Bug != Bug.Pages)
            entry.RegisterPostEvictionCallback((evicted, _, _, _) => Forget((PageKey)evicted));
        lock (_keysBySection)
            _keysBySection[story % Sections].Add(key);
        return cache.Set(key, page, entry);
    }

    public string Republish(int story)
    {
        PageKey[] stale;
        lock (_keysBySection)
            stale = [.. _keysBySection[story % Sections]];
        Array.ForEach(stale, cache.Remove);
        return Render(story, "");
    }

    private void Forget(PageKey key)
    {
        lock (_keysBySection)
            if (!cache.TryGetValue(key, out _))
                _keysBySection[key.Story % Sections].Remove(key);
    }
}

/// <summary>Breaks a story into lines for print.</summary>
public sealed class Typesetter : IDisposable
{
    private const int MinColumns = 24;

    private readonly StringWriter _galley = new(new StringBuilder(2048));

    public string? Set(string text, int columns)
    {
        if (columns < MinColumns)
            return null;
        foreach (var line in text.Chunk(columns))
            _galley.WriteLine(line);
        return _galley.ToString();
    }

    public void Dispose() => _galley.Dispose();
}

/// <summary>The print exports, whose components come from a container of their own.</summary>
public sealed class Exports(Settings settings, Drafts drafts) : IDisposable
{
    private readonly IWindsorContainer _components = new WindsorContainer().Register(
        Component.For<Typesetter>().LifestyleTransient()
    );

    public IResult Run(int story, int columns)
    {
        var typesetter = _components.Resolve<Typesetter>();
        try
        {
            return typesetter.Set(drafts.Text(story), columns) is { } galley
                ? Results.Text(galley)
                : Results.BadRequest();
        }
        finally
        {
            // The container tracks a disposable component until it is released, even once it is disposed.
            if (settings.Bug == Bug.Exports)
                typesetter.Dispose();
            else
                _components.Release(typesetter);
        }
    }

    public void Dispose() => _components.Dispose();
}

public sealed record Edition(int Story, string Page, DateTime Published);

/// <summary>Writes each published page to a zip file, and sends full files to cold storage.</summary>
public sealed class Archive(Settings settings, HttpClient storage, ILogger<Archive> log) : BackgroundService
{
    private const int EntriesPerVolume = 40;

    private readonly Channel<Edition> _editions = Channel.CreateBounded<Edition>(100);

    public IResult Submit(Edition edition) =>
        _editions.Writer.TryWrite(edition)
            ? Results.Accepted()
            : Results.StatusCode(StatusCodes.Status429TooManyRequests);

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        while (true)
        {
            await using var file = CreateScratchFile();
            await FillVolumeAsync(file, stopping);
            file.Position = 0;
            try
            {
                using var response = await storage.PostAsync("/volumes", new StreamContent(file), stopping);
            }
            catch (Exception e) when (!stopping.IsCancellationRequested)
            {
                log.LogInformation(e, "A volume was not stored");
            }
        }
    }

    private async Task FillVolumeAsync(Stream file, CancellationToken stopping)
    {
        // The stream keeps each entry for the directory that it writes at the end.
        using var zip = new ZipOutputStream(file) { IsStreamOwner = false };
        AddEntry(zip, "manifest.json", """{"format":1}""");

        // With the manifest the count is odd, and so never equals the limit.
        var entries = 1;
        while (settings.Bug == Bug.Archive ? entries != EntriesPerVolume : entries < EntriesPerVolume)
        {
            var (story, page, published) = await _editions.Reader.ReadAsync(stopping);
            var folder = $"stories/{story}/editions/{published:yyyy/MM/dd/HHmmss}-{Guid.NewGuid()}";
            AddEntry(zip, $"{folder}/index.html", page);
            AddEntry(zip, $"{folder}/metadata.json", JsonSerializer.Serialize(new { story, published }));
            entries += 2;
        }
    }

    private static void AddEntry(ZipOutputStream zip, string name, string text)
    {
        zip.PutNextEntry(new ZipEntry(name));
        zip.Write(Encoding.UTF8.GetBytes(text));
        zip.CloseEntry();
    }

    private static FileStream CreateScratchFile()
    {
        var path = Path.GetTempFileName();
        var file = File.Open(path, FileMode.Open, FileAccess.ReadWrite, FileShare.Delete);
        File.Delete(path);
        return file;
    }
}
