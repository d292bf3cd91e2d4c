using System.Net;
using System.Net.Sockets;
using CommunityToolkit.Mvvm.Messaging;
using DotNetty.Buffers;
using MassTransit;
using MongoDB.Driver;
using MongoDB.Driver.Core.Configuration;
using MongoDB.Driver.Core.Events;
using Nito.AsyncEx;

namespace Reported8;

/// <summary>A new panel first unregisters itself, which leaves the earlier panels registered.</summary>
public sealed class PanelsInStrongMessenger(bool repaired) : ICase
{
    private const string Channel = "selection";

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var panel = OpenPanel();
            StrongReferenceMessenger.Default.Send(new SelectionChanged(i % 30), Channel);
            if (repaired)
                StrongReferenceMessenger.Default.UnregisterAll(panel);
        }
    }

    private static DesignPanel OpenPanel()
    {
        var panel = new DesignPanel();
        var messenger = StrongReferenceMessenger.Default;
        messenger.Unregister<SelectionChanged, string>(panel, Channel);
        messenger.Register<DesignPanel, SelectionChanged, string>(panel, Channel, (recipient, message) =>
            recipient.Select(message.Index)
        );
        return panel;
    }

    private sealed record SelectionChanged(int Index);

    private sealed class DesignPanel
    {
        private readonly List<string> _layers = [.. Enumerable.Range(0, 30).Select(i => $"Layer {i}")];

        public string? Selected { get; private set; }

        public void Select(int index) => Selected = _layers[index];
    }
}

/// <summary>The bus keeps the configuration of each receive endpoint that has stopped.</summary>
public sealed class EndpointPerSubscriber : ICase
{
    private readonly IBusControl _bus = Bus.Factory.CreateUsingInMemory(_ => { });
    private readonly bool _repaired;

    public EndpointPerSubscriber(bool repaired)
    {
        _repaired = repaired;
        _bus.Start();
    }

    public void Step()
    {
        for (var i = 0; i < 20; i++)
            ServeSubscriber().GetAwaiter().GetResult();
    }

    private async Task ServeSubscriber()
    {
        var received = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        Task Forward(ConsumeContext<PriceChanged> context)
        {
            received.TrySetResult();
            return Task.CompletedTask;
        }

        if (_repaired)
        {
            using var handler = _bus.ConnectHandler<PriceChanged>(Forward);
            await SendPrice(_bus.Address);
            await received.Task;
            return;
        }

        var endpoint = _bus.ConnectReceiveEndpoint("prices", queue => queue.Handler<PriceChanged>(Forward));
        await SendPrice((await endpoint.Ready).InputAddress);
        await received.Task;
        await endpoint.StopAsync();
    }

    private async Task SendPrice(Uri address) =>
        await (await _bus.GetSendEndpoint(address)).Send(new PriceChanged("tin", 31.5m));

    public sealed record PriceChanged(string Metal, decimal Price);
}

/// <summary>A relay does not release the packets that nobody listens to, so the arena adds chunks.</summary>
public sealed class UnreleasedVoicePackets(bool repaired) : ICase
{
    private const int DatagramSize = 2048;
    private readonly HashSet<int> _tunedFrequencies = [124];
    private readonly byte[] _audio = new byte[320];

    public void Step()
    {
        for (var i = 0; i < 8000; i++)
        {
            var packet = ReceivePacket(120 + i % 8);
            if (_tunedFrequencies.Contains(packet.ReadInt()))
                Forward(packet);
            else if (repaired)
                packet.Release();
        }
    }

    private IByteBuffer ReceivePacket(int frequency) =>
        PooledByteBufferAllocator.Default.Buffer(DatagramSize).WriteInt(frequency).WriteBytes(_audio);

    // Like a channel, it releases what it has written.
    private void Forward(IByteBuffer packet) => packet.ReadBytes(_audio).Release();
}

/// <summary>Polls wait on an event that is not set, and each stays registered with the token.</summary>
public sealed class PollsOfIdleQueue(bool repaired) : ICase
{
    private readonly AsyncManualResetEvent _itemAdded = new();
    private readonly CancellationTokenSource _shutdown = new();

    public void Step()
    {
        for (var round = 0; round < 10; round++)
            Task.WaitAll(Enumerable.Range(0, 50).Select(_ => PollQueue()));
    }

    private async Task PollQueue()
    {
        var added = repaired ? _itemAdded.WaitAsync() : _itemAdded.WaitAsync(_shutdown.Token);
        await Task.WhenAny(added, Task.Delay(5, _shutdown.Token));
    }
}

/// <summary>Each new configurator makes a new key, for which the registry keeps a cluster.</summary>
public sealed class InstrumentedMongoClients : ICase
{
    private readonly TcpListener _server = new(IPAddress.Loopback, 0);
    private readonly Action<ClusterBuilder>? _shared;

    public InstrumentedMongoClients(bool repaired)
    {
        _shared = repaired ? new CommandTelemetry().Attach : null;
        _server.Start();
        _ = Task.Run(HangUpOnClients);
    }

    public void Step()
    {
        for (var i = 0; i < 10; i++)
            _ = CreateClient().GetDatabase("shop").GetCollection<Order>("orders");
    }

    private MongoClient CreateClient()
    {
        var settings = MongoClientSettings.FromConnectionString($"mongodb://{_server.LocalEndpoint}");
        settings.ClusterConfigurator = _shared ?? new CommandTelemetry().Attach;
        return new MongoClient(settings);
    }

    // The mock only gives the driver's monitors somewhere to connect to.
    private async Task HangUpOnClients()
    {
        while (true)
            (await _server.AcceptSocketAsync()).Dispose();
    }

    public sealed record Order(int Id);

    private sealed class CommandTelemetry
    {
        public TimeSpan Total { get; private set; }

        public void Attach(ClusterBuilder cluster) =>
            cluster.Subscribe<CommandSucceededEvent>(command => Total += command.Duration);
    }
}
