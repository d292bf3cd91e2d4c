using System.Data.SQLite;
using System.Reactive.Subjects;
using System.Threading.Channels;
using DiffPlex.DiffBuilder;
using DynamicData;
using Ganss.Xss;
using NHibernate;
using NHibernate.Cfg;
using NHibernate.Dialect;
using NHibernate.Driver;
using NHibernate.Mapping.ByCode;
using NHibernate.Tool.hbm2ddl;
using ChangeType = DiffPlex.DiffBuilder.Model.ChangeType;

namespace Studio;

public sealed record Edit(string Html);

public sealed record DraftState(string Html, DateTime Saved);

/// <summary>The text of each story, with a few steps of undo.</summary>
public sealed class Drafts(Settings settings, RevisionLog revisions)
{
    public const int Stories = 8;
    private const int UndoSteps = 3;

    private readonly HtmlSanitizer _sanitizer = new();
    private readonly Draft[] _drafts = [.. Enumerable.Range(0, Stories).Select(_ => new Draft())];

    public string Text(int story) => _drafts[story].Current.Html;

    public void Save(int story, Edit edit)
    {
        var (draft, html) = (_drafts[story], _sanitizer.Sanitize(edit.Html));
        lock (draft)
        {
            revisions.Record(story, draft.Current.Html, html);
            draft.MoveTo(new DraftState(html, DateTime.UtcNow));

            // What was undone before this edit can no longer be redone.
            draft.CanRedo = 0;
            if (settings.Bug != Bug.Drafts)
                draft.Undone.Clear();
        }
    }

    public IResult Undo(int story)
    {
        var draft = _drafts[story];
        lock (draft)
        {
            if (draft.Earlier.Last is not { } previous)
                return Results.Conflict();
            draft.Earlier.RemoveLast();
            draft.Undone.Push(draft.Current);
            draft.CanRedo++;
            draft.Current = previous.Value;
            return Results.NoContent();
        }
    }

    public IResult Redo(int story)
    {
        var draft = _drafts[story];
        lock (draft)
        {
            if (draft.CanRedo == 0)
                return Results.Conflict();
            draft.CanRedo--;
            draft.MoveTo(draft.Undone.Pop());
            return Results.NoContent();
        }
    }

    private sealed class Draft
    {
        public readonly LinkedList<DraftState> Earlier = [];
        public readonly Stack<DraftState> Undone = [];
        public DraftState Current = new("<p>To come.</p>", DateTime.UtcNow);
        public int CanRedo;

        public void MoveTo(DraftState next)
        {
            Earlier.AddLast(Current);
            if (Earlier.Count > UndoSteps)
                Earlier.RemoveFirst();
            Current = next;
        }
    }
}

public class Revision
{
    public virtual long Id { get; set; }
    public virtual int Story { get; set; }
    public virtual string AddedLines { get; set; } = "";
}

/// <summary>Writes what each edit added to a database, which keeps the latest rows.</summary>
public sealed class RevisionLog(Settings settings) : BackgroundService
{
    private const int Kept = 50;

    private readonly Channel<Revision> _pending = Channel.CreateBounded<Revision>(100);

    public void Record(int story, string before, string after)
    {
        var added = InlineDiffBuilder.Diff(before, after).Lines.Where(l => l.Type == ChangeType.Inserted);
        _pending.Writer.TryWrite(
            new Revision { Story = story, AddedLines = string.Join('\n', added.Select(line => line.Text)) }
        );
    }

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var connection = new SQLiteConnection("Data Source=:memory:").OpenAndReturn();
        var configuration = Configure();
        new SchemaExport(configuration).Execute(false, true, false, connection, null);
        using var factory = configuration.BuildSessionFactory();
        using var session = factory.WithOptions().Connection(connection).OpenSession();
        session.FlushMode = FlushMode.Manual;
        await foreach (var revision in _pending.Reader.ReadAllAsync(stopping))
            Store(session, revision);
    }

    private void Store(NHibernate.ISession session, Revision revision)
    {
        using var transaction = session.BeginTransaction();
        session.Save(revision);
        session
            .CreateSQLQuery("delete from Revision where Id <= :id")
            .SetInt64("id", revision.Id - Kept)
            .ExecuteUpdate();
        transaction.Commit();

        // A session remembers each entity that it has saved, even when the row is gone.
        if (settings.Bug != Bug.Revisions)
            session.Clear();
    }

    private static Configuration Configure()
    {
        var mapper = new ModelMapper();
        mapper.Class<Revision>(revision =>
        {
            revision.Lazy(false);
            revision.Id(r => r.Id, id => id.Generator(Generators.Identity));
            revision.Property(r => r.Story);
            revision.Property(r => r.AddedLines, text => text.Type(NHibernateUtil.StringClob));
        });
        var configuration = new Configuration().DataBaseIntegration(database =>
        {
            database.Dialect<SQLiteDialect>();
            database.Driver<SQLite20Driver>();
            database.ConnectionString = "Data Source=:memory:";
            database.KeywordsAutoImport = Hbm2DDLKeyWords.None;
        });
        configuration.AddMapping(mapper.CompileMappingForAllExplicitlyAddedEntities());
        return configuration;
    }
}

public sealed record WireItem(string Headline, string Summary);

/// <summary>An item on the board, whose label tells its age.</summary>
public sealed class Tile : IDisposable
{
    private readonly DateTime _posted = DateTime.UtcNow;
    private readonly IDisposable _ageing;

    public Tile(WireItem item, IObservable<DateTime> clock)
    {
        Item = item;
        _ageing = clock.Subscribe(now => Age = now - _posted);
    }

    public WireItem Item { get; }
    public TimeSpan Age { get; private set; }

    public void Dispose() => _ageing.Dispose();
}

/// <summary>The newsroom's board of the latest items from the news agencies.</summary>
public sealed class NewsBoard : IDisposable
{
    private const int Shown = 25;

    private readonly Subject<DateTime> _clock = new();
    private readonly SourceList<WireItem> _items = new();
    private readonly IObservableList<Tile> _tiles;

    public NewsBoard(Settings settings)
    {
        // Transform drops the tile of a removed item, but does not dispose it.
        var tiles = _items.Connect().Transform(item => new Tile(item, _clock));
        _tiles = (settings.Bug == Bug.Board ? tiles : tiles.DisposeMany()).AsObservableList();
    }

    public void Post(WireItem item) =>
        _items.Edit(items =>
        {
            items.Add(item);
            if (items.Count > Shown)
                items.RemoveAt(0);
        });

    public void Tick() => _clock.OnNext(DateTime.UtcNow);

    public string[] Lines() => [.. _tiles.Items.Select(t => $"{t.Item.Headline} ({t.Age.TotalSeconds:0} s)")];

    public void Dispose()
    {
        _tiles.Dispose();
        _items.Dispose();
    }
}
