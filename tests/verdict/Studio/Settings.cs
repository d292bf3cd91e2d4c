namespace Studio;

/// <summary>The one defect that a run of the service has.</summary>
public enum Bug
{
    None,
    Drafts,
    Revisions,
    Pages,
    Exports,
    Archive,
    Board,
    Uploads,
    Thumbnails,
    Transcodes,
    Captions,
}

public sealed record Settings(int Port, Bug Bug)
{
    /// <summary>Where the driver plays the cold storage.</summary>
    public string Partners => $"http://127.0.0.1:{Port + 1}";
}
