using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace GcDump.Testing;

/// <summary>
/// Leak assertions for a process under <c>gcdump check</c> or <c>gcdump run</c>. A leak throws
/// <see cref="LeakException"/>. Without the recorder, every method throws
/// <see cref="InvalidOperationException"/>.
/// </summary>
public static class Heap
{
    private const int DefaultRepetitions = 20;

    // A warm-up and three intervals, with a snapshot after each.
    private const int Rounds = 4;

    /// <summary>Collects garbage, lets finalizers run and dumps the heap.</summary>
    public static HeapSnapshot Snapshot(string name)
    {
        RequireRecorder();
        return new HeapSnapshot(name ?? throw new ArgumentNullException(nameof(name)));
    }

    /// <summary>Asserts that nothing holds the target of <paramref name="reference"/>.</summary>
    public static void AssertCollected(WeakReference reference)
    {
        RequireRecorder();
        // A weak handle marks the object in the dump, wherever the collector moves it.
        GCHandle marker = Mark(reference ?? throw new ArgumentNullException(nameof(reference)));
        try
        {
            GC.Collect();
            if (!reference.IsAlive)
                return;
            string handle = $"--collected={GCHandle.ToIntPtr(marker).ToInt64():x}";
            AssertNoLeak("The object was not collected.", [], "not-collected", handle);
            GC.Collect();
            if (reference.IsAlive)
                throw new LeakException("The object was not collected, though the dump shows no path to it.");
        }
        finally
        {
            marker.Free();
        }
    }

    /// <summary>Asserts that nothing holds the object that <paramref name="scenario"/> returns.</summary>
    public static void AssertCollected(Func<object> scenario)
    {
        RequireRecorder();
        AssertCollected(WeakResultOf(scenario));
    }

    /// <inheritdoc cref="AssertCollected(Func{object})"/>
    public static async Task AssertCollectedAsync<T>(Func<Task<T>> scenario)
        where T : class
    {
        RequireRecorder();
        WeakReference reference = await WeakResultOfAsync(scenario);
        // The frames that completed the scenario's task may still be below this one, holding its result.
        await Task.Run(() => AssertCollected(reference));
    }

    /// <summary>
    /// Runs <paramref name="scenario"/> in four rounds of <paramref name="repetitions"/>, the first to warm
    /// up, and asserts that nothing grows in all of the others.
    /// </summary>
    public static void AssertNoGrowth(Action scenario, int repetitions = DefaultRepetitions)
    {
        if (scenario.Method.IsDefined(typeof(AsyncStateMachineAttribute), inherit: false))
            throw new ArgumentException("Nothing can wait for this scenario. Use AssertNoGrowthAsync.");
        // With nothing to wait for, the task is complete when it is returned.
        AssertNoGrowthAsync(
                () =>
                {
                    scenario();
                    return Task.CompletedTask;
                },
                repetitions
            )
            .GetAwaiter()
            .GetResult();
    }

    /// <inheritdoc cref="AssertNoGrowth(Action, int)"/>
    public static async Task AssertNoGrowthAsync(Func<Task> scenario, int repetitions = DefaultRepetitions)
    {
        RequireRecorder();
        if (repetitions < 5)
            throw new ArgumentOutOfRangeException(nameof(repetitions), "Fewer than 5 cannot show growth.");
        List<HeapSnapshot> earlier = new(Rounds);
        try
        {
            for (int round = 1; round <= Rounds; round++)
            {
                for (int repetition = 0; repetition < repetitions; repetition++)
                    await scenario();
                if (round < Rounds)
                    earlier.Add(new HeapSnapshot($"round-{round}"));
            }
            string headline = $"The heap grew with every {repetitions} repetitions of the scenario.";
            AssertNoLeak(headline, earlier, $"round-{Rounds}", $"--repetitions={repetitions}");
        }
        catch (Exception failure) when (failure is not LeakException)
        {
            earlier.ForEach(snapshot => snapshot.Dispose());
            throw;
        }
    }

    /// <summary>Asserts that nothing leaks through two or more snapshots, oldest first.</summary>
    public static void AssertNoGrowth(params HeapSnapshot[] snapshots)
    {
        RequireRecorder();
        if (snapshots.Length < 2)
            throw new ArgumentException("Growth takes at least two snapshots.", nameof(snapshots));
        if (Tool.FindLeaks([.. snapshots.Select(snapshot => snapshot.Path)]) is string report)
            throw new LeakException($"The heap grew from '{snapshots[0].Name}' on.\n\n{report}");
    }

    // Judges `earlier` and a new snapshot, twice if need be. Only a failure leaves their files behind.
    private static void AssertNoLeak(string headline, List<HeapSnapshot> earlier, string name, string option)
    {
        for (bool isLastTry = false; ; isLastTry = true)
        {
            var last = new HeapSnapshot(name);
            string? report = Tool.FindLeaks([
                option,
                .. earlier.Select(snapshot => snapshot.Path),
                last.Path,
            ]);
            if (report != null && isLastTry)
                throw new LeakException($"{headline}\n\n{report}");
            last.Dispose();
            if (report is null)
                break;
            Thread.Sleep(Tool.Grace);
        }
        earlier.ForEach(snapshot => snapshot.Dispose());
    }

    private static void RequireRecorder()
    {
        if (!Tool.HasRecorder)
        {
            throw new InvalidOperationException(
                "GcDump.Testing needs the gcdump recorder in this process. Run the tests with: "
                    + "gcdump check -- dotnet test (or, for these assertions alone: gcdump run -- dotnet test)"
            );
        }
    }

    // The next three are frames of their own, since unoptimized code keeps its temporaries until it returns.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static GCHandle Mark(WeakReference reference) =>
        GCHandle.Alloc(reference.Target, GCHandleType.Weak);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference WeakResultOf(Func<object> scenario) => WeakTo(scenario());

    private static async Task<WeakReference> WeakResultOfAsync<T>(Func<Task<T>> scenario)
        where T : class => WeakTo(await scenario());

    private static WeakReference WeakTo(object? result) =>
        result switch
        {
            null => throw new ArgumentException("The scenario returned null, so there is nothing to watch."),
            Task => throw new ArgumentException("The scenario returned a task. Use AssertCollectedAsync."),
            _ => new WeakReference(result),
        };
}
