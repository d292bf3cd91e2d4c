using System.Diagnostics.Tracing;
using System.Runtime;

static class Api
{
    public static void ACollectionCountsForTheYoungerGenerationsToo()
    {
        var before = Counts();
        GC.Collect(1);
        Equal((before.Item1 + 1, before.Item2 + 1, before.Item3), Counts());
        GC.Collect(2, GCCollectionMode.Optimized);
        Equal(before.Item3, Counts().Item3);
    }

    public static void AllocatedBytesAreExact()
    {
        var (thread, total) = (
            GC.GetAllocatedBytesForCurrentThread(),
            GC.GetTotalAllocatedBytes(precise: true)
        );
        Allocate(1000 * 1000);
        GC.Collect();
        Escaped = new byte[100_000];
        Equal(1000 * 1024 + 100_024, GC.GetAllocatedBytesForCurrentThread() - thread);
        That(GC.GetTotalAllocatedBytes(precise: true) - total is >= 1_124_024 and < 1_200_000);
    }

    public static void MemoryInfoDescribesTheLastCollection()
    {
        Escaped = null;
        var before = GC.GetTotalMemory(forceFullCollection: true);
        var kept = new byte[5 * Megabyte];
        That(Math.Abs(GC.GetTotalMemory(forceFullCollection: true) - before - kept.Length) < 100_000);
        GC.Collect(0);

        var (full, young) = (GC.GetGCMemoryInfo(GCKind.FullBlocking), GC.GetGCMemoryInfo());
        Equal((2, 0, full.Index + 1), (full.Generation, young.Generation, young.Index));
        That(full.GenerationInfo[3].SizeAfterBytes >= kept.Length && full.PromotedBytes >= kept.Length);
        That(full.HeapSizeBytes >= kept.Length && full.TotalCommittedBytes >= full.HeapSizeBytes);
        That(full.PauseDurations[0] > TimeSpan.Zero && GC.GetTotalPauseDuration() > full.PauseDurations[0]);
        That(full.MemoryLoadBytes > 0 && full.TotalAvailableMemoryBytes > full.MemoryLoadBytes);
        Equal(GCSettings.IsServerGC, GC.GetConfigurationVariables()["ServerGC"]);
        GC.KeepAlive(kept);
    }

    public static void ANoGcRegionHoldsUntilItsAllowanceIsSpent()
    {
        That(GC.TryStartNoGCRegion(60 * Megabyte, lohSize: 20 * Megabyte));
        var before = Counts();
        Allocate(38 * Megabyte);
        Allocate(18 * Megabyte, size: Megabyte);
        Equal(GCLatencyMode.NoGCRegion, GCSettings.LatencyMode);
        Equal(before, Counts());
        Throws<InvalidOperationException>(() => GCSettings.LatencyMode = GCLatencyMode.Batch);
        GC.EndNoGCRegion();
        Throws<InvalidOperationException>(GC.EndNoGCRegion);

        foreach (var breakIt in new Action[] { () => Allocate(30 * Megabyte), GC.Collect })
        {
            That(GC.TryStartNoGCRegion(Megabyte));
            breakIt();
            That(GCSettings.LatencyMode != GCLatencyMode.NoGCRegion);
            Throws<InvalidOperationException>(GC.EndNoGCRegion);
        }
    }

    public static void ANoGcRegionCallsBack()
    {
        using var called = new ManualResetEventSlim();
        That(GC.TryStartNoGCRegion(20 * Megabyte));
        GC.RegisterNoGCRegionCallback(2 * Megabyte, called.Set);
        Allocate(5 * Megabyte);
        That(called.Wait(TimeSpan.FromMinutes(1)));
        GC.EndNoGCRegion();
    }

    public static void AFullCollectionIsAnnounced()
    {
        var usual = GCSettings.LatencyMode;
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        Equal(GCNotificationStatus.NotApplicable, GC.WaitForFullGCApproach(0));
        GC.Collect();
        GC.RegisterForFullGCNotification(50, 50);
        Equal(GCNotificationStatus.Timeout, GC.WaitForFullGCApproach(0));
        for (
            var step = 0;
            step < 10_000 && GC.WaitForFullGCApproach(0) != GCNotificationStatus.Succeeded;
            step++
        )
            Allocate(100_000, size: 100_000);
        Equal(GCNotificationStatus.Succeeded, GC.WaitForFullGCApproach(0));
        GC.Collect();
        Equal(GCNotificationStatus.Succeeded, GC.WaitForFullGCComplete(0));
        GC.CancelFullGCNotification();
        GCSettings.LatencyMode = usual;
    }

    public static void CollectionsRaiseEvents()
    {
        using var listener = new CollectionListener();
        GC.Collect();
        That(listener.Ended.Wait(TimeSpan.FromMinutes(1)));
    }

    static (int, int, int) Counts() => (GC.CollectionCount(0), GC.CollectionCount(1), GC.CollectionCount(2));

    sealed class CollectionListener : EventListener
    {
        public readonly ManualResetEventSlim Ended = new();

        protected override void OnEventSourceCreated(EventSource source)
        {
            if (source.Name == "Microsoft-Windows-DotNETRuntime")
                EnableEvents(source, EventLevel.Informational, (EventKeywords)1);
        }

        protected override void OnEventWritten(EventWrittenEventArgs written)
        {
            if (written.EventName == "GCEnd_V1")
                Ended.Set();
        }
    }
}
