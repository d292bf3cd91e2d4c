using System.Reflection;

namespace Reported4;

/// <summary>Pollers race a semaphore against a delay. When the delay wins, the waiter stays in the semaphore's list.</summary>
public sealed class AbandonedSemaphoreWaits(bool repaired) : ICase
{
    private static readonly TimeSpan Interval = TimeSpan.FromMilliseconds(5);
    private readonly SemaphoreSlim _wakeUp = new(0, 1);

    public void Step() => Task.WaitAll(Enumerable.Range(0, 100).Select(_ => PollFolder()));

    private async Task PollFolder()
    {
        for (var round = 0; round < 15; round++)
            await PauseUntilWoken();
    }

    private Task PauseUntilWoken() =>
        repaired ? _wakeUp.WaitAsync(Interval) : Task.WhenAny(Task.Delay(Interval), _wakeUp.WaitAsync());
}

/// <summary>Dead weak subscriptions are pruned only when the event is published, and this one never is.</summary>
public sealed class UnpublishedWeakEvent(bool repaired) : ICase
{
    private readonly WeakEvent<string> _languageChanged = new();

    public void Step()
    {
        for (var i = 0; i < 1500; i++)
            ShowRow();

        if (repaired)
        {
            GC.Collect();
            _languageChanged.Prune();
        }
    }

    private void ShowRow() => _languageChanged.Subscribe(new RowViewModel().Translate);

    private sealed class RowViewModel
    {
        public string Language { get; private set; } = "en";

        public void Translate(string language) => Language = language;
    }
}

/// <summary>Stands in for the event of Prism's aggregator.</summary>
public sealed class WeakEvent<T>
{
    private readonly List<WeakHandler> _handlers = [];

    public void Subscribe(Action<T> handler) => _handlers.Add(new(new(handler.Target), handler.Method));

    public void Prune() => _handlers.RemoveAll(handler => !handler.Target.IsAlive);

    public void Publish(T payload)
    {
        Prune();
        foreach (var handler in _handlers)
            if (handler.Target.Target is { } target)
                handler.Method.Invoke(target, [payload]);
    }

    private sealed record WeakHandler(WeakReference Target, MethodInfo Method);
}
