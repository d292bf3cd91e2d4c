namespace Polling;

static class Inbox
{
    public static readonly SemaphoreSlim Signal = new(0);
}

/// <summary>A wait loses its race against a timeout, and stays in the semaphore's queue.</summary>
sealed class AbandonedWait : Sample
{
    protected override void Operate(int id)
    {
        var poll = IsFixed
            ? Inbox.Signal.WaitAsync(TimeSpan.Zero)
            : (Task)Task.WhenAny(Inbox.Signal.WaitAsync(), Task.Delay(TimeSpan.Zero));
        poll.Wait();
    }
}
