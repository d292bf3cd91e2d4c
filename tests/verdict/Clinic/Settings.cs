namespace Clinic;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Letters,
    Policies,
    Deadlines,
    Screens,
    Loggers,
    Outbox,
    Refills,
    Lab,
    Throttles,
    Searches,
}

public sealed record Settings(int Port, Bug Bug)
{
    /// <summary>Where the driver plays the insurer, the lab, the message gateway and the imaging archive.</summary>
    public string Partners => $"http://127.0.0.1:{Port + 1}";
}
