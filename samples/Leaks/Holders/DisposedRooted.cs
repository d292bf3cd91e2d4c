namespace Editor;

sealed class Document : IDisposable
{
    readonly char[] _text = new char[200];
    bool _disposed;

    public void Type(char letter)
    {
        ObjectDisposedException.ThrowIf(_disposed, this);
        _text[0] = letter;
    }

    public void Dispose() => _disposed = true;
}

static class Workspace
{
    public static readonly HashSet<Document> Open = [];
}

/// <summary>Documents are disposed, but stay in the set of open ones.</summary>
sealed class DisposedRooted : Sample
{
    protected override void Operate(int id)
    {
        using var document = new Document();
        Workspace.Open.Add(document);
        document.Type('a');
        if (IsFixed)
            Workspace.Open.Remove(document);
    }
}
