namespace Fleet;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Phones,
    History,
    Followers,
    Watchdogs,
    Trails,
    Addresses,
    Reports,
    Tachographs,
    Fences,
    Commands,
}

public sealed record Settings(int Port, Bug Bug)
{
    /// <summary>Where the driver plays the map provider.</summary>
    public string Partners => $"http://127.0.0.1:{Port + 1}";
}
