namespace Library;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Searches,
    Arrivals,
    Imports,
    Loans,
    Holds,
    Returns,
    Sessions,
    Notices,
    Calendars,
    Timings,
}

public sealed record Settings(int Port, Bug Bug)
{
    /// <summary>Where the driver plays the mail relay and the error tracker.</summary>
    public string Partners => $"127.0.0.1:{Port + 1}";
}
