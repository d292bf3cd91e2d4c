namespace Uploads;

static class Server
{
    public static readonly TaskCompletionSource Stopped = new();
}

sealed class Upload
{
    readonly byte[] _chunk = new byte[256];

    public static void Abort(Task stopped, object? upload) => Array.Clear(((Upload)upload!)._chunk);
}

/// <summary>Each upload adds a continuation to a task that ends only with the server.</summary>
sealed class EndlessTask : Sample
{
    protected override void Operate(int id)
    {
        using var finished = new CancellationTokenSource();
        Server.Stopped.Task.ContinueWith(Upload.Abort, new Upload(), IsFixed ? finished.Token : default);
        finished.Cancel();
    }
}
