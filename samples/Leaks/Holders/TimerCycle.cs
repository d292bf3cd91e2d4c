namespace Presence;

sealed class Session : IDisposable
{
    readonly Timer _heartbeat;

    public Session() =>
        _heartbeat = new Timer(SendHeartbeat, this, TimeSpan.FromHours(1), TimeSpan.FromHours(1));

    public void Dispose() => _heartbeat.Dispose();

    static void SendHeartbeat(object? session) => Console.Error.WriteLine($"{session} is alive");
}

/// <summary>A timer's state refers to the timer, so its finalizer never gets to stop it.</summary>
sealed class TimerCycle : Sample
{
    protected override void Operate(int id)
    {
        var session = new Session();
        if (IsFixed)
            session.Dispose();
    }
}
