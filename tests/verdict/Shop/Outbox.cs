using System.Diagnostics;
using System.Threading.Channels;
using Microsoft.AspNetCore.SignalR;
using Serilog.Context;

namespace Shop;

/// <summary>Tells visitors of orders. What a bug leaves in the context of its endless loop stays.</summary>
public class Outbox(Channel<OrderDto> queue, IHubContext<OrdersHub> hub, ILogger<Outbox> log)
    : BackgroundService
{
    static readonly ActivitySource Source = new("Shop");

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        await foreach (var order in queue.Reader.ReadAllAsync(stopping))
        {
            if (Program.Bug == "logscope")
                LogContext.PushProperty("OrderId", order.Id);
            if (Program.Bug == "activity")
                Source.StartActivity("outbox");
            using var scope = log.BeginScope("order {Id}", order.Id);
            if (order.Id % 10 == 0)
                await hub.Clients.Group("orders").SendAsync("order", order, stopping);
        }
    }
}
