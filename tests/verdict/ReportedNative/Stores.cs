using System.Collections;
using System.Text;
using LibGit2Sharp;
using RocksDbSharp;

namespace ReportedNative;

/// <summary>A store's enumerator detaches its iterator before disposing it, so nothing destroys the iterator.</summary>
public sealed class DetachedStoreIterators(bool repaired) : ICase
{
    private readonly RocksDb _store = RocksDb.Open(
        new DbOptions().SetCreateIfMissing().SetEnv(Native.Instance.rocksdb_create_mem_env()),
        "/readings"
    );
    private bool _filled;

    public long Total { get; private set; }

    public void Step()
    {
        for (var i = 0; !_filled && i < 5000; i++)
            _store.Put($"meter:{i / 10:D3}:{i % 10}", $"{i}");
        _filled = true;

        for (var i = 0; i < 2000; i++)
            Total += SumWindow($"meter:{i % 500:D3}:");
    }

    private long SumWindow(string prefix)
    {
        using var readings = OpenRange(prefix);
        var sum = 0L;
        while (readings.MoveNext())
            sum += readings.Current;
        return sum;
    }

    private RangeEnumerator OpenRange(string prefix) => new(_store.NewIterator(), prefix, repaired);

    private sealed class RangeEnumerator(Iterator iterator, string prefix, bool repaired) : IEnumerator<long>
    {
        private bool _started;

        public long Current => long.Parse(iterator.StringValue());

        object IEnumerator.Current => Current;

        public bool MoveNext()
        {
            if (_started)
                iterator.Next();
            else
                iterator.Seek(prefix);
            _started = true;
            return iterator.Valid() && iterator.StringKey().StartsWith(prefix, StringComparison.Ordinal);
        }

        public void Reset() => _started = false;

        public void Dispose()
        {
            if (!repaired)
                iterator.Detach();
            iterator.Dispose();
        }
    }
}

/// <summary>A repository that stays open caches every commit and small tree that is written through it.</summary>
public sealed class CommitsInOpenRepository : ICase
{
    private readonly bool _repaired;
    private readonly string _path = Directory.CreateTempSubdirectory("pages").FullName;
    private Repository _repository;
    private ObjectId? _head;
    private int _edits;

    public CommitsInOpenRepository(bool repaired)
    {
        _repaired = repaired;
        _repository = new Repository(Repository.Init(_path, isBare: true));
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Directory.Delete(_path, recursive: true);
    }

    public void Step()
    {
        for (var i = 0; i < 300; i++)
            SavePage($"page-{_edits % 95}.md", Revise(_edits++));

        if (_repaired)
        {
            _repository.Dispose();
            _repository = new Repository(_path);
        }
    }

    private static string Revise(int edit) =>
        string.Concat(Enumerable.Range(0, 100).Select(line => $"Line {line} of revision {edit}.\n"));

    private void SavePage(string name, string text)
    {
        var objects = _repository.ObjectDatabase;
        Commit[] parents = _head is null ? [] : [_repository.Lookup<Commit>(_head)];
        var files = parents is [var parent] ? TreeDefinition.From(parent) : new TreeDefinition();
        using var content = new MemoryStream(Encoding.UTF8.GetBytes(text));
        files.Add(name, objects.CreateBlob(content), Mode.NonExecutableFile);
        var author = new Signature("Wiki", "wiki@example.invalid", DateTimeOffset.UtcNow);
        _head = objects
            .CreateCommit(author, author, $"Edit {name}\n\n{text}", objects.CreateTree(files), parents, false)
            .Id;
    }
}
