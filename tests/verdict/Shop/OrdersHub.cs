using System.Collections.Concurrent;
using Microsoft.AspNetCore.SignalR;

namespace Shop;

public class Presence
{
    public readonly ConcurrentDictionary<string, HubCallerContext> Online = new();
}

/// <summary>With the bug "signalr", visitors who leave stay in <see cref="Presence"/>.</summary>
public class OrdersHub(Presence presence) : Hub
{
    public override Task OnConnectedAsync()
    {
        presence.Online[Context.ConnectionId] = Context;
        return Groups.AddToGroupAsync(Context.ConnectionId, "orders");
    }

    public override Task OnDisconnectedAsync(Exception? exception)
    {
        if (Program.Bug != "signalr")
            presence.Online.TryRemove(Context.ConnectionId, out _);
        return Task.CompletedTask;
    }
}
