using System.Net;
using System.Net.Sockets;
using MQTTnet;
using MQTTnet.Server;
using Nerdbank.Streams;
using StreamJsonRpc;

namespace Reported6;

/// <summary>A subscriber is slower than its topic, and the client queues what it has not yet handled.</summary>
public sealed class SlowMqttSubscriber : ICase
{
    private const string Topic = "plant/readings";
    private readonly MqttServer _broker;
    private readonly IMqttClient _client = new MqttClientFactory().CreateMqttClient();

    public SlowMqttSubscriber(bool repaired)
    {
        var port = FindFreePort();
        var options = new MqttServerOptionsBuilder()
            .WithDefaultEndpoint()
            .WithDefaultEndpointBoundIPAddress(IPAddress.Loopback)
            .WithDefaultEndpointBoundIPV6Address(IPAddress.None)
            .WithDefaultEndpointPort(port)
            .Build();
        _broker = new MqttServerFactory().CreateMqttServer(options);
        _broker.StartAsync().Wait();

        // The delay stands for a slow write to a database.
        _client.ApplicationMessageReceivedAsync += _ => repaired ? Task.CompletedTask : Task.Delay(500);
        _client.ConnectAsync(new MqttClientOptionsBuilder().WithTcpServer("127.0.0.1", port).Build()).Wait();
        _client.SubscribeAsync(Topic).Wait();
    }

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            var reading = $$"""{"sensor":{{i}},"samples":[{{string.Join(',', Enumerable.Range(i, 60))}}]}""";
            var message = new MqttApplicationMessageBuilder().WithTopic(Topic).WithPayload(reading).Build();
            _broker.InjectApplicationMessage(new InjectedMqttApplicationMessage(message)).Wait();
        }

        // The answer queues behind the readings, so they have all arrived by then.
        _client.PingAsync().Wait();
    }

    private static int FindFreePort()
    {
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        return ((IPEndPoint)listener.LocalEndpoint).Port;
    }
}

/// <summary>A client drops its proxies undisposed, so the connection keeps the objects behind them.</summary>
public sealed class AbandonedRpcProxies(bool repaired) : ICase
{
    private IWorkspace _workspace = Connect();

    [RpcMarshalable]
    public interface IDocument : IDisposable
    {
        Task<int> CountLinesAsync();
    }

    public interface IWorkspace
    {
        Task<IDocument> OpenDocumentAsync(string name);
    }

    public void Step()
    {
        for (var i = 0; i < 50; i++)
            _workspace.OpenDocumentAsync($"notes-{i}.txt").Result.CountLinesAsync().Wait();

        // Closing the connection releases all that it has marshalled.
        if (repaired)
        {
            ((IDisposable)_workspace).Dispose();
            _workspace = Connect();
        }
    }

    private static IWorkspace Connect()
    {
        var (near, far) = FullDuplexStream.CreatePair();
        JsonRpc.Attach(far, new Workspace());
        return JsonRpc.Attach<IWorkspace>(near);
    }

    private sealed class Workspace : IWorkspace
    {
        public Task<IDocument> OpenDocumentAsync(string name) =>
            Task.FromResult<IDocument>(new OpenDocument(name));
    }

    private sealed class OpenDocument(string name) : IDocument
    {
        private readonly List<string> _lines =
        [
            .. Enumerable.Range(1, 30).Select(n => $"Line {n} of {name}"),
        ];

        public Task<int> CountLinesAsync() => Task.FromResult(_lines.Count);

        public void Dispose() => _lines.Clear();
    }
}
