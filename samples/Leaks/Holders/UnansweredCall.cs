using System.Collections.Concurrent;

namespace Rpc;

static class Client
{
    static readonly ConcurrentDictionary<int, TaskCompletionSource<string>> s_pending = new();

    public static async Task<int> CallAsync(int id)
    {
        var reply = s_pending[id] = new TaskCompletionSource<string>();
        return (await reply.Task).Length;
    }

    public static void Complete(int id, string reply)
    {
        if (s_pending.TryRemove(id, out var call))
            call.SetResult(reply);
    }
}

/// <summary>Calls whose reply is lost wait for ever, each with its async method's state.</summary>
sealed class UnansweredCall : Sample
{
    protected override void Operate(int id)
    {
        _ = Client.CallAsync(id);
        if (id % 2 == 0)
            Client.Complete(id, "ok");
        else if (IsFixed)
            Client.Complete(id, "timed out");
    }
}
