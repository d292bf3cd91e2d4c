using System.Buffers;
using System.Collections.Concurrent;
using System.Globalization;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Threading.RateLimiting;
using CsvHelper;

namespace Reported3;

/// <summary>The shared pool keeps returned arrays, up to a fixed number for each size.</summary>
public sealed class SharedPoolFrames : ICase
{
    private static readonly int[] FrameSides = [60, 90, 130, 180, 250, 90, 180];
    private int _animations;

    public void Step()
    {
        var side = FrameSides[_animations++ % FrameSides.Length];
        var frames = Enumerable
            .Range(0, 24)
            .Select(_ => ArrayPool<byte>.Shared.Rent(side * side * 4))
            .ToList();
        foreach (var frame in frames)
            ArrayPool<byte>.Shared.Return(frame);
    }
}

/// <summary>Partitions look permanent, but the limiter drops those that were idle for ten seconds.</summary>
public sealed class IdleLimiterPartitions : ICase
{
    private readonly PartitionedRateLimiter<int> _perVisitor = PartitionedRateLimiter.Create<int, int>(
        visitor => RateLimitPartition.GetTokenBucketLimiter(visitor, _ => new TokenBucketRateLimiterOptions
            {
                TokenLimit = 10,
                TokensPerPeriod = 10,
                ReplenishmentPeriod = TimeSpan.FromMilliseconds(200),
            })
    );

    private int _visitors;

    public void Step()
    {
        for (var i = 0; i < 400; i++)
            _perVisitor.AttemptAcquire(_visitors++).Dispose();
        Thread.Sleep(1500);
    }
}

/// <summary>Dropped bags hold thread-local slots only until their finalizers have run.</summary>
public sealed class ShortLivedBags : ICase
{
    public void Step()
    {
        for (var i = 0; i < 15_000; i++)
            _ = new ConcurrentBag<int> { i, i + 1 };
    }
}

/// <summary>Options with a new converter for each message defeat the shared metadata cache, which is weak and small.</summary>
public sealed class JsonOptionsPerMessage : ICase
{
    public void Step()
    {
        for (var i = 0; i < 150; i++)
        {
            var options = new JsonSerializerOptions { Converters = { new JsonStringEnumConverter() } };
            JsonSerializer.Deserialize<Tick>("""{"Symbol":"ABC","Day":"Monday","Price":1.5}""", options);
        }
    }

    public sealed record Tick(string Symbol, DayOfWeek Day, decimal Price);
}

/// <summary>Each reader compiles its own record factory, which is collected with it.</summary>
public sealed class CsvReaderPerFile : ICase
{
    public void Step()
    {
        for (var i = 0; i < 60; i++)
        {
            using var csv = new CsvReader(
                new StringReader("A,B,C\n1,2,3\n4,5,6\n"),
                CultureInfo.InvariantCulture
            );
            _ = csv.GetRecords<Row>().ToList();
        }
    }

    public sealed class Row
    {
        public int A { get; set; }
        public int B { get; set; }
        public int C { get; set; }
    }
}
