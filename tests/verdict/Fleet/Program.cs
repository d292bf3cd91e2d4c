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

public static class Program
{
    public static async Task<int> Main(string[] args)
    {
        switch (args)
        {
            case ["serve", var port]:
                await Service.RunAsync(new Settings(int.Parse(port), Bug.None));
                return 0;
            case ["serve", var port, var name] when Enum.TryParse<Bug>(name, ignoreCase: true, out var bug):
                await Service.RunAsync(new Settings(int.Parse(port), bug));
                return 0;
            case ["drive", var port, var seconds]:
                var seed = int.Parse(Environment.GetEnvironmentVariable("SEED") ?? "1");
                await new Driver(int.Parse(port), seed).RunAsync(int.Parse(seconds));
                return 0;
            default:
                Console.Error.WriteLine("usage: Fleet serve PORT [BUG] | Fleet drive PORT SECONDS");
                return 2;
        }
    }
}
