using log4net;
using Serilog;
using Serilog.Events;
using Serilog.Sinks.PeriodicBatching;

namespace Reported11;

/// <summary>While the log server does not answer, a queue without a limit keeps every event.</summary>
public sealed class StalledLogBatches(bool repaired) : ICase
{
    private readonly ILogger _log = new LoggerConfiguration()
        .WriteTo.Sink(
            new PeriodicBatchingSink(
                new SilentServer(),
                new PeriodicBatchingSinkOptions { BatchSizeLimit = 50, QueueLimit = repaired ? 100 : null }
            )
        )
        .CreateLogger();

    private int _next;

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            ShipParcel(_next++);
    }

    private void ShipParcel(int id) => _log.Information("Parcel {Id} left {Depot}", id, $"depot-{id % 12}");

    private sealed class SilentServer : IBatchedLogEventSink
    {
        private readonly TaskCompletionSource _reply = new();

        public Task EmitBatchAsync(IEnumerable<LogEvent> batch) => _reply.Task;

        public Task OnEmptyBatchAsync() => Task.CompletedTask;
    }
}

/// <summary>Loggers are kept by name for good, and each session's logger has a name of its own.</summary>
public sealed class LoggerNamedPerSession(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 400; i++)
            OpenSession(Guid.NewGuid());
    }

    private void OpenSession(Guid id)
    {
        var log = LogManager.GetLogger(typeof(Program).Assembly, repaired ? "Session" : $"Session-{id}");
        log.InfoFormat("Session {0} opened", id);
    }
}
