namespace Arcade;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Matches,
    Chat,
    Rules,
    Sales,
    Payments,
    Presence,
    Standings,
    Parties,
    Offers,
    Lobby,
}

public sealed record Settings(int Port, Bug Bug)
{
    /// <summary>Where the driver plays the payment provider, the mail gateway and the replay store.</summary>
    public string Partners => $"http://127.0.0.1:{Port + 1}";
}
