using System.Net.WebSockets;
using System.Threading.Channels;
using Markdig;
using StreamJsonRpc;

namespace Arcade;

public sealed record ChatLine(int Player, string Html);

public sealed class ChatRoom
{
    private const int HistoryLength = 20;
    private static readonly MarkdownPipeline Markup = new MarkdownPipelineBuilder().DisableHtml().Build();

    private readonly Queue<ChatLine> _history = new();

    public event Action<ChatLine>? Posted;

    public void Post(int player, string text)
    {
        var line = new ChatLine(player, Markdown.ToHtml(text, Markup));
        lock (_history)
        {
            _history.Enqueue(line);
            if (_history.Count > HistoryLength)
                _history.Dequeue();
        }

        Posted?.Invoke(line);
    }

    public ChatLine[] History()
    {
        lock (_history)
            return [.. _history];
    }
}

/// <summary>One connection to a room. A slow reader loses its oldest lines.</summary>
public sealed class ChatMember(ChatRoom room, int player)
{
    private readonly Channel<ChatLine> _unsent = Channel.CreateBounded<ChatLine>(
        new BoundedChannelOptions(32) { FullMode = BoundedChannelFullMode.DropOldest }
    );

    public void Say(string text) => room.Post(player, text);

    public ChatLine[] History() => room.History();

    internal void Deliver(ChatLine line) => _unsent.Writer.TryWrite(line);

    internal void Leave() => _unsent.Writer.TryComplete();

    internal async Task PumpAsync(JsonRpc rpc)
    {
        await foreach (var line in _unsent.Reader.ReadAllAsync())
            await rpc.NotifyAsync("Heard", line);
    }
}

public sealed class ChatServer(Settings settings)
{
    public const int RoomCount = 6;

    private readonly ChatRoom[] _rooms = [.. Enumerable.Range(0, RoomCount).Select(_ => new ChatRoom())];

    public async Task ServeAsync(int channel, int player, HttpContext http)
    {
        using var socket = await http.WebSockets.AcceptWebSocketAsync();
        var room = _rooms[channel];
        var member = new ChatMember(room, player);
        using var rpc = new JsonRpc(
            new WebSocketMessageHandler(socket, new SystemTextJsonFormatter()),
            member
        );
        room.Posted += member.Deliver;
        try
        {
            rpc.StartListening();
            await await Task.WhenAny(rpc.Completion, member.PumpAsync(rpc));
        }
        catch (Exception e)
            when (e
                    is WebSocketException
                        or ConnectionLostException
                        or OperationCanceledException
                        or ObjectDisposedException
            )
        {
            // Players often vanish without closing.
        }
        finally
        {
            member.Leave();
            // The bug takes a closed queue to be the end of the subscription.
            if (settings.Bug != Bug.Chat)
                room.Posted -= member.Deliver;
        }
    }
}
