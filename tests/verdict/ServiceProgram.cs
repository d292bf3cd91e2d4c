/// <summary>The entry point of a service whose project brings its Bug, Settings, Service and Driver into scope.</summary>
static class Program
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
                Console.Error.WriteLine("arguments: serve PORT [BUG] | drive PORT SECONDS");
                return 2;
        }
    }
}
