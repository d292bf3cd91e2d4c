using Confluent.Kafka;

namespace ReportedNative;

/// <summary>Each request builds a producer and never disposes it. The broker is librdkafka's loopback mock.</summary>
public sealed class ProducerPerRequest : ICase
{
    private readonly bool _repaired;
    private readonly IAdminClient _cluster = new AdminClientBuilder(
        new Dictionary<string, string> { ["test.mock.num.brokers"] = "1", ["log_level"] = "0" }
    ).Build();
    private readonly ProducerConfig _config;
    private IProducer<Null, string>? _shared;

    public ProducerPerRequest(bool repaired)
    {
        _repaired = repaired;
        var broker = _cluster.GetMetadata(TimeSpan.FromSeconds(10)).Brokers[0];
        _config = new ProducerConfig { BootstrapServers = $"{broker.Host}:{broker.Port}", LingerMs = 0 };
    }

    public void Step()
    {
        for (var i = 0; i < 10; i++)
            PublishOrder(i);
    }

    private void PublishOrder(int id) =>
        (_repaired ? _shared ??= BuildProducer() : BuildProducer())
            .ProduceAsync("orders", new Message<Null, string> { Value = $"order {id}" })
            .Wait();

    private IProducer<Null, string> BuildProducer() => new ProducerBuilder<Null, string>(_config).Build();
}
