using System.Collections.Concurrent;
using System.Net.WebSockets;
using System.Threading.Channels;
using MessagePack;

namespace Clinic;

[MessagePackObject]
public sealed record Call([property: Key(0)] int Room, [property: Key(1)] string Ticket);

public sealed class Screen(int room, WebSocket socket)
{
    private readonly Channel<byte[]> _frames = Channel.CreateBounded<byte[]>(
        new BoundedChannelOptions(8) { FullMode = BoundedChannelFullMode.DropOldest }
    );

    public int Room => room;

    public void Show(byte[] frame) => _frames.Writer.TryWrite(frame);

    /// <summary>Returns when the screen says goodbye, and throws when it just goes away.</summary>
    public async Task RunAsync()
    {
        var sending = SendFramesAsync();
        try
        {
            var buffer = new byte[1024];
            while ((await socket.ReceiveAsync(buffer, default)).MessageType != WebSocketMessageType.Close) { }
        }
        finally
        {
            _frames.Writer.Complete();
            await sending;
        }

        await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, null, default);
    }

    private async Task SendFramesAsync()
    {
        await foreach (var frame in _frames.Reader.ReadAllAsync())
            await socket.SendAsync(frame, WebSocketMessageType.Binary, endOfMessage: true, default);
    }
}

/// <summary>Shows who is next on the screens and phones of each waiting room.</summary>
public sealed class WaitingRooms(Settings settings)
{
    public const int Count = 6;

    private readonly ConcurrentDictionary<Guid, Screen> _screens = new();

    public void Announce(Call call)
    {
        var frame = MessagePackSerializer.Serialize(call);
        foreach (var screen in _screens.Values.Where(screen => screen.Room == call.Room))
            screen.Show(frame);
    }

    public async Task ServeScreenAsync(int room, HttpContext http)
    {
        using var socket = await http.WebSockets.AcceptWebSocketAsync();
        var id = Guid.NewGuid();
        var screen = _screens[id] = new Screen(room, socket);
        try
        {
            await screen.RunAsync();
            _screens.TryRemove(id, out _);
        }
        catch (Exception e) when (e is WebSocketException or OperationCanceledException or IOException)
        {
            if (settings.Bug != Bug.Screens)
                _screens.TryRemove(id, out _);
        }
    }
}
