namespace Export;

sealed class Exporter
{
    readonly List<int> _rows = [];

    public Exporter() => AppDomain.CurrentDomain.ProcessExit += Flush;

    public void Add(int row) => _rows.Add(row);

    public void Finish() => AppDomain.CurrentDomain.ProcessExit -= Flush;

    void Flush(object? sender, EventArgs e) => _rows.Clear();
}

/// <summary>Each short-lived exporter asks to be flushed when the process exits.</summary>
sealed class ProcessEvent : Sample
{
    protected override void Operate(int id)
    {
        var exporter = new Exporter();
        exporter.Add(id);
        if (IsFixed)
            exporter.Finish();
    }
}
