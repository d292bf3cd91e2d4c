global using Reported;

namespace Reported;

/// <summary>A program from a public report. Its constructor may take a flag that selects the repaired twin.</summary>
public interface ICase
{
    void Step();
}

public static class Program
{
    public static int Main(string[] args)
    {
        var set = typeof(Program).Assembly.GetName().Name;
        var type = args.Length > 0 ? Type.GetType($"{set}.{args[0]}") : null;
        var repaired = args is [_, "fixed"];
        var hasTwin = type?.GetConstructor([typeof(bool)]) is not null;
        if (!typeof(ICase).IsAssignableFrom(type) || (args.Length > 1 && !(repaired && hasTwin)))
        {
            Console.Error.WriteLine($"usage: {set} CASE [fixed]; answers.toml lists the cases");
            return 2;
        }

        var program = (ICase)Activator.CreateInstance(type, hasTwin ? [repaired] : [])!;
        program.Step();
        Console.WriteLine("ready");
        while (Console.ReadLine() is not null)
        {
            program.Step();
            Console.WriteLine("done");
        }

        // Some libraries leave foreground threads behind.
        Environment.Exit(0);
        return 0;
    }
}
