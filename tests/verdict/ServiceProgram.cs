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

/// <summary>How every service, and the partners that its driver plays, is hosted.</summary>
static class Hosting
{
    /// <summary>It listens on the loopback address, and logs nothing.</summary>
    public static WebApplicationBuilder CreateSilent(int port)
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.WebHost.UseUrls($"http://127.0.0.1:{port}");
        builder.Host.ConfigureHostOptions(host => host.ShutdownTimeout = TimeSpan.FromSeconds(3));
        builder.Logging.ClearProviders();
        return builder;
    }

    /// <summary>It logs warnings to standard error.</summary>
    public static WebApplicationBuilder Create(int port)
    {
        var builder = CreateSilent(port);
        builder
            .Logging.SetMinimumLevel(LogLevel.Warning)
            .AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace);
        return builder;
    }

    /// <summary>Prints "ready", and stops at the end of standard input.</summary>
    public static async Task ServeAsync(this WebApplication app)
    {
        await app.StartAsync();
        Console.WriteLine("ready");

        var endOfInput = Task.Factory.StartNew(Console.In.ReadToEnd, TaskCreationOptions.LongRunning);
        _ = endOfInput.ContinueWith(_ => app.Lifetime.StopApplication());
        await app.WaitForShutdownAsync();
    }
}
