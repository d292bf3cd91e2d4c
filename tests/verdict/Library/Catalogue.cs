using System.Collections.Concurrent;
using Lucene.Net.Analysis.Standard;
using Lucene.Net.Documents;
using Lucene.Net.Index;
using Lucene.Net.Search;
using Lucene.Net.Store;
using Lucene.Net.Util;
using Microsoft.Extensions.Caching.Memory;
using YamlDotNet.Core;
using YamlDotNet.Core.Events;
using YamlDotNet.Serialization;
using YamlDotNet.Serialization.NamingConventions;
using Lock = System.Threading.Lock;

namespace Library;

public sealed class Title
{
    public int Id { get; set; }
    public string Name { get; set; } = "";
    public string Summary { get; set; } = "";
}

/// <summary>The full-text index. A new title takes the shelf place of an old one.</summary>
public sealed class Catalogue : IDisposable
{
    public const int Places = 300;

    private readonly Settings _settings;
    private readonly IMemoryCache _cache;
    private readonly IndexWriter _writer;
    private readonly SearcherManager _searchers;

    public Catalogue(Settings settings, IMemoryCache cache)
    {
        (_settings, _cache) = (settings, cache);
        var analyzer = new StandardAnalyzer(LuceneVersion.LUCENE_48);
        _writer = new IndexWriter(
            new RAMDirectory(),
            new IndexWriterConfig(LuceneVersion.LUCENE_48, analyzer)
            {
                MergeScheduler = new SerialMergeScheduler(),
                MergePolicy = new LogDocMergePolicy { MergeFactor = 3, MinMergeDocs = 100 },
            }
        );
        for (var id = 0; id < Places; id++)
            Put(
                new Title
                {
                    Id = id,
                    Name = $"Almanac {id}",
                    Summary = "Tides, harvests and holidays",
                }
            );
        _searchers = new SearcherManager(_writer, applyAllDeletes: true, null);
    }

    public void Put(Title title)
    {
        var place = $"{title.Id % Places}";
        _writer.UpdateDocument(
            new Term("place", place),
            [
                new StringField("place", place, Field.Store.NO),
                new StoredField("name", title.Name),
                new TextField("text", $"{title.Name} {title.Summary}", Field.Store.YES),
            ]
        );
    }

    public void Refresh() => _searchers.MaybeRefresh();

    public string[]? Search(string word) => _cache.GetOrCreate(("search", word), entry =>
        {
            entry.SetSize(1).SetAbsoluteExpiration(TimeSpan.FromSeconds(4));
            return Query(word);
        });

    public void Dispose()
    {
        _searchers.Dispose();
        _writer.Dispose();
    }

    private string[] Query(string word)
    {
        // The writer keeps the files of a searcher until every user has released it.
        var searcher = _searchers.Acquire();
        var hits = searcher.Search(new TermQuery(new Term("text", word)), 10);
        if (hits.TotalHits == 0 && _settings.Bug == Bug.Searches)
            return [];
        try
        {
            return [.. hits.ScoreDocs.Select(hit => searcher.Doc(hit.Doc).Get("name"))];
        }
        finally
        {
            _searchers.Release(searcher);
        }
    }
}

/// <summary>The latest titles, for the front page.</summary>
public sealed class NewArrivals(Settings settings)
{
    private const int Shown = 20;

    private readonly Lock _lock = new();
    private IEnumerable<Title> _latest = [];

    public void Add(Title title)
    {
        lock (_lock)
        {
            // A query that is not run keeps its source, and so all the queries before it.
            var latest = _latest.Prepend(title).Take(Shown);
            _latest = settings.Bug == Bug.Arrivals ? latest : latest.ToList();
        }
    }

    public List<string> Names()
    {
        List<string> names = [];
        foreach (var title in _latest)
            names.Add(title.Name);
        return names;
    }
}

/// <summary>Reads a supplier's file of titles, while a second thread checks and indexes them.</summary>
public sealed class Importer(Settings settings, Catalogue catalogue)
{
    private static readonly IDeserializer Yaml = new DeserializerBuilder()
        .WithNamingConvention(CamelCaseNamingConvention.Instance)
        .Build();

    public async Task<IResult> ImportAsync(HttpRequest request)
    {
        using var body = new StreamReader(request.Body);
        var parser = new Parser(new StringReader(await body.ReadToEndAsync()));
        var parsed = new BlockingCollection<Title>();
        using var abandon = new CancellationTokenSource();
        var abandoned = abandon.Token;
        var indexing = Task.Factory.StartNew(() => Index(parsed, abandoned), TaskCreationOptions.LongRunning);
        try
        {
            parser.Consume<StreamStart>();
            while (parser.Accept<DocumentStart>(out _))
                parsed.Add(Yaml.Deserialize<Title>(parser));
            parsed.CompleteAdding();
            return Results.Ok(await indexing);
        }
        catch (YamlException e)
        {
            // The other thread still waits for the rest of the file.
            if (settings.Bug != Bug.Imports)
            {
                abandon.Cancel();
                await indexing;
            }

            return Results.UnprocessableEntity($"Line {e.Start.Line} is not valid.");
        }
    }

    private int Index(BlockingCollection<Title> parsed, CancellationToken abandoned)
    {
        try
        {
            var titles = parsed.GetConsumingEnumerable(abandoned).Where(title => title.Name != "").ToList();
            titles.ForEach(catalogue.Put);
            return titles.Count;
        }
        catch (OperationCanceledException)
        {
            return 0;
        }
    }
}
