using System.Collections.Concurrent;

namespace Workers;

sealed class Worker
{
    readonly BlockingCollection<int> _jobs = [];
    readonly Thread _thread;

    public Worker()
    {
        _thread = new Thread(Run) { IsBackground = true };
        _thread.Start();
    }

    public long Total { get; private set; }

    public void Submit(int job) => _jobs.Add(job);

    public void Stop()
    {
        _jobs.CompleteAdding();
        _thread.Join();
    }

    void Run()
    {
        foreach (var job in _jobs.GetConsumingEnumerable())
            Total += job;
    }
}

/// <summary>Each job gets a worker with a thread of its own, which then waits for more.</summary>
sealed class PilingThreads : Sample
{
    protected override int OperationsPerStep => 30;

    protected override void Operate(int id)
    {
        var worker = new Worker();
        worker.Submit(id);
        if (IsFixed)
            worker.Stop();
    }
}
