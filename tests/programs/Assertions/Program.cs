// Runs every assertion of GcDump.Testing, and prints as JSON how each ended.
using System.Text.Json;
using GcDump.Testing;

Dictionary<string, string> outcomes = [];

Try("collected", () => Heap.AssertCollected(() => Window.Open().Close()));
Try("not collected", () => Heap.AssertCollected(() => Window.Open()));
Try("released by a finalizer", () => Heap.AssertCollected(() => new Finalized().Inner));
Try("released by a timer", () => Heap.AssertCollected(Window.OpenBriefly));
await TryAsync("collected async", () =>
    Heap.AssertCollectedAsync(async () => (await Window.OpenAsync()).Close())
);
await TryAsync("not collected async", () => Heap.AssertCollectedAsync(Window.OpenAsync));
Try("steady", () => Heap.AssertNoGrowth(() => Window.Open().Close()));
Try("growing", () => Heap.AssertNoGrowth(() => Window.Open()));
await TryAsync("steady async", () =>
    Heap.AssertNoGrowthAsync(async () => (await Window.OpenAsync()).Close())
);
await TryAsync("growing async", () => Heap.AssertNoGrowthAsync(Window.OpenAsync));
Try("async void", () => Heap.AssertNoGrowth(async () => await Window.OpenAsync()));
Try("snapshot", () => outcomes["path"] = Heap.Snapshot("a/b 'c'").Path);
Try("growing snapshots", () =>
    Heap.AssertNoGrowth([.. Enumerable.Range(1, 3).Select(round => OpenManyThenSnapshot($"{round}"))])
);
Console.WriteLine(JsonSerializer.Serialize(outcomes));

HeapSnapshot OpenManyThenSnapshot(string name)
{
    for (int count = 0; count < 100; count++)
        Window.Open();
    return Heap.Snapshot(name);
}

void Try(string name, Action assertion) =>
    TryAsync(name, () =>
        {
            assertion();
            return Task.CompletedTask;
        })
        .Wait();

async Task TryAsync(string name, Func<Task> assertion)
{
    try
    {
        await assertion();
        outcomes[name] = "passed";
    }
    catch (Exception failure)
    {
        outcomes[name] = $"{failure.GetType().Name}: {failure.Message}";
    }
}

internal static class Theme
{
    public static event Action? Changed;

    public static void Change() => Changed?.Invoke();
}

internal sealed class Window
{
    private int repaints;

    public static Window Open()
    {
        var window = new Window();
        Theme.Changed += window.Repaint;
        return window;
    }

    public static async Task<Window> OpenAsync()
    {
        await Task.Yield();
        return Open();
    }

    public static Window OpenBriefly()
    {
        Window window = Open();
        _ = Task.Delay(500).ContinueWith(_ => window.Close() != null);
        return window;
    }

    public Window Close()
    {
        Theme.Changed -= Repaint;
        return this;
    }

    private void Repaint() => repaints++;
}

internal sealed class Finalized
{
    public Window Inner { get; } = Window.Open();

    ~Finalized() => Inner.Close();
}
