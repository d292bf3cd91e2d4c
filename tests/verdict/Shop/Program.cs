namespace Shop;

/// <summary>
/// <c>Shop serve PORT [BUG]</c> runs the service, prints "ready" and exits at the end of its input.
/// <c>Shop drive PORT SECONDS</c> makes the load, and hosts what the service depends on at PORT + 1.
/// </summary>
public static class Program
{
    /// <summary>The mistake that the service makes. answers.toml lists them.</summary>
    public static string Bug { get; private set; } = "none";

    public static int Port { get; private set; }

    public static string ServiceUrl => $"http://127.0.0.1:{Port}";

    public static string DependencyUrl => $"http://127.0.0.1:{Port + 1}/";

    public static async Task Main(string[] args)
    {
        Port = int.Parse(args[1]);
        if (args[0] == "drive")
        {
            await Dependencies.Start();
            await new Driver(TimeSpan.FromSeconds(int.Parse(args[2]))).Run();
            Environment.Exit(0);
        }
        if (args.Length > 2)
            Bug = args[2];
        await Service.Build().RunAsync();
    }
}
