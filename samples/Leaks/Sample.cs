namespace Leaks;

/// <summary>A small program with one known fault, and a twin without it.</summary>
abstract class Sample : IDisposable
{
    /// <summary>Whether this is the twin.</summary>
    public bool IsFixed { get; init; }

    protected virtual int OperationsPerStep => 500;

    /// <summary>One request, message or job. <paramref name="id"/> never repeats.</summary>
    protected abstract void Operate(int id);

    protected virtual void EndStep() { }

    public virtual void WarmUp() => Step();

    public virtual void Dispose() { }

    public void Step()
    {
        for (var i = 0; i < OperationsPerStep; i++)
            Operate(_nextId++);
        EndStep();
    }

    /// <summary>Stands for the collections that a busy program would go through by itself.</summary>
    protected static void CollectAndFinalize()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    int _nextId;
}
