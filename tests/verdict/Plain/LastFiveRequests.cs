namespace Plain;

/// <summary>No leak: a history of five requests, which are disposed.</summary>
static class LastFiveRequests
{
    sealed class Request : IDisposable
    {
        bool _disposed;

        public void Dispose() => _disposed = !_disposed;
    }

    static readonly Queue<Request> Recent = new();

    public static void Step(int round)
    {
        for (int i = 0; i < 100; i++)
        {
            using var request = new Request();
            Recent.Enqueue(request);
            if (Recent.Count > 5)
                Recent.Dequeue();
        }
    }
}
