using System.Reactive.Concurrency;
using System.Reactive.Linq;

namespace Reported1;

/// <summary>Each call links a token source to the client's own and never disposes it.</summary>
public sealed class LinkedTokenPerCall(bool repaired) : ICase
{
    private readonly CancellationTokenSource _clientLifetime = new();

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
        {
            using var caller = new CancellationTokenSource();
            SendRequestAsync(caller.Token).GetAwaiter().GetResult();
        }
    }

    private async Task SendRequestAsync(CancellationToken caller)
    {
        var linked = CancellationTokenSource.CreateLinkedTokenSource(_clientLifetime.Token, caller);
        await Task.Yield();
        linked.Token.ThrowIfCancellationRequested();
        if (repaired)
            linked.Dispose();
    }
}

/// <summary>Retrying by asynchronous recursion keeps a state machine for every failed attempt.</summary>
public sealed class RecursiveRetry : ICase
{
    private readonly SemaphoreSlim _backoff = new(0);
    private readonly SemaphoreSlim _attempted = new(0);

    public RecursiveRetry(bool repaired) =>
        _ = Task.Run(() => repaired ? RetryInLoopAsync() : RetryForeverAsync(1));

    public void Step()
    {
        for (var i = 0; i < 300; i++)
        {
            _backoff.Release();
            _attempted.Wait();
        }
    }

    private async Task RetryForeverAsync(int attempt)
    {
        try
        {
            await JoinClusterAsync(attempt);
        }
        catch (IOException)
        {
            await RetryForeverAsync(attempt + 1);
        }
    }

    private async Task RetryInLoopAsync()
    {
        for (var attempt = 1; ; attempt++)
        {
            try
            {
                await JoinClusterAsync(attempt);
                return;
            }
            catch (IOException)
            {
                // Try again.
            }
        }
    }

    private async Task JoinClusterAsync(int attempt)
    {
        await _backoff.WaitAsync();
        await Task.Yield();
        _attempted.Release();
        throw new IOException($"No gateway answered attempt {attempt}");
    }
}

/// <summary>A timed Generate schedules recursively, and each work item keeps the next as its disposable.</summary>
public sealed class RxTimedGenerate : ICase
{
    private readonly HistoricalScheduler _clock = new();
    private readonly IDisposable _heartbeat;
    private long _lastBeat;

    public RxTimedGenerate(bool repaired)
    {
        var period = TimeSpan.FromSeconds(1);
        var beats = repaired
            ? Observable.Interval(period, _clock)
            : Observable.Generate(0L, _ => true, n => n + 1, n => n, _ => period, _clock);
        _heartbeat = beats.Subscribe(n => _lastBeat = n);
    }

    public void Step() => _clock.AdvanceBy(TimeSpan.FromMinutes(30));
}
