namespace Heap;

/// <summary>The leak that every shape has, small beside the rest of the heap.</summary>
internal static class Feed
{
    public static event EventHandler? Updated;

    public static void Leak()
    {
        Updated?.Invoke(null, EventArgs.Empty);
        for (int count = 0; count < 2000; count++)
            Updated += new Session().OnUpdated;
    }
}

internal sealed class Session
{
    private readonly byte[] _buffer = new byte[512];

    public void OnUpdated(object? sender, EventArgs arguments) => _buffer[0]++;
}
