namespace Chat;

static class Room
{
    public static event EventHandler<string>? MessagePosted;

    public static void Post(string text) => MessagePosted?.Invoke(null, text);
}

sealed class Connection
{
    readonly byte[] _sendBuffer = new byte[1024];

    public Connection() => Room.MessagePosted += OnMessage;

    public void Leave() => Room.MessagePosted -= OnMessage;

    void OnMessage(object? sender, string text) => System.Text.Encoding.UTF8.GetBytes(text, _sendBuffer);
}

/// <summary>Connections subscribe to a static event, and end without unsubscribing.</summary>
sealed class StaticEvent : Sample
{
    protected override void Operate(int id)
    {
        var connection = new Connection();
        if (id % 100 == 0)
            Room.Post("hello");
        if (IsFixed)
            connection.Leave();
    }
}
