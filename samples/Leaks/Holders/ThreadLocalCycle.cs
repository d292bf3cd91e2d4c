namespace Parsing;

sealed class Scratch(Parser owner)
{
    public Parser Owner { get; } = owner;
    public char[] Token { get; } = new char[64];
}

sealed class Parser : IDisposable
{
    readonly ThreadLocal<Scratch> _scratch;

    public Parser() => _scratch = new ThreadLocal<Scratch>(() => new Scratch(this));

    public void Parse(int number) => number.TryFormat(_scratch.Value!.Token, out _);

    public void Dispose() => _scratch.Dispose();
}

/// <summary>A thread's value refers back to its ThreadLocal, so the finalizer never frees the slot.</summary>
sealed class ThreadLocalCycle : Sample
{
    protected override void Operate(int id)
    {
        var parser = new Parser();
        parser.Parse(id);
        if (IsFixed)
            parser.Dispose();
    }
}
