namespace Healthy;

/// <summary>WhenAny takes its continuation off the task that lost, however long that task lives.</summary>
sealed class WhenAny : Sample
{
    static readonly TaskCompletionSource s_stopped = new();

    protected override void Operate(int id)
    {
        var work = new TaskCompletionSource();
        var first = Task.WhenAny(s_stopped.Task, work.Task);
        work.SetResult();
        first.Wait();
    }
}
