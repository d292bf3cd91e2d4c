using System.Runtime.InteropServices;

namespace Strained;

/// <summary>Runs short of memory, or depends on what a forked child inherits, as each line of input asks.</summary>
internal static class Program
{
    private static void Main()
    {
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line)
        {
            string[] words = line.Split(' ');
            Step(words[0], words.Length > 1 ? int.Parse(words[1]) : 0);
            Console.WriteLine("done");
        }
    }

    private static void Step(string name, int number)
    {
        Action step = name switch
        {
            "" => () => { },
            "cache" => () => Cache.GrowTo(number),
            "shuffle" => Cache.ReplaceSomeAndCollect,
            "busy" => Cache.KeepBusy,
            "strings" => () => Cache.AddStrings(number),
            "native" => () => Exhaustion.TakeNative(number),
            "small" => () => Exhaustion.Run(Exhaustion.AddSmall, threads: 1, isCaught: number != 0),
            "large" => () => Exhaustion.Run(Exhaustion.AddLarge, threads: 1, isCaught: number != 0),
            "threads" => () => Exhaustion.Run(Exhaustion.AddShared, threads: 16, isCaught: number != 0),
            "throw" => () => throw new InvalidOperationException("a crash with memory to spare"),
            "parallel" => Exhaustion.RunInTasks,
            "nested" => Exhaustion.RunWhileOthersThrow,
            "reuse" => Inheritance.StartReusing,
            "children" => Inheritance.CountChildSignals,
            "load" => () => NativeLibrary.Load(Path.GetFullPath("aware.so")),
            "tally" => Inheritance.PrintTally,
            "freeze" => FrozenSegment.Register,
            _ => throw new ArgumentException($"unknown step: {name}"),
        };
        step();
    }
}
