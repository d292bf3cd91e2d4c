// Each step leaves more calls of async methods suspended for good, in three ways.
namespace Suspended;

sealed class Request(int id)
{
    public int Id { get; } = id;
}

static class Program
{
    static readonly Dictionary<int, TaskCompletionSource> Pending = [];
    static readonly SemaphoreSlim Gate = new(0);
    static int s_finished;

    static void Main()
    {
        Step();
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            Step();
            Console.WriteLine("done");
        }
    }

    static void Step()
    {
        for (int i = 0; i < 2000; i++)
        {
            _ = CallAsync(new Request(Pending.Count));
            _ = EnterAsync(new Request(i));
            _ = PollAsync(new Request(i));
        }
    }

    // All three have locals of one layout, so the runtime gives their continuations one type.
    static async Task CallAsync(Request request)
    {
        await (Pending[request.Id] = new TaskCompletionSource()).Task;
        s_finished += request.Id;
    }

    static async Task EnterAsync(Request request)
    {
        await Gate.WaitAsync();
        s_finished += request.Id;
    }

    static async Task PollAsync(Request request)
    {
        await Task.Delay(TimeSpan.FromDays(1));
        s_finished += request.Id;
    }
}
