namespace Depot;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Locks,
    Watchers,
    Reminders,
    Rules,
    Observers,
    Holds,
    Groups,
    Worker,
    Snapshots,
    LogTargets,
}

public sealed record Settings(int Port, Bug Bug);
