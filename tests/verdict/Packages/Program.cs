namespace Packages;

/// <summary>
/// Usage: Packages CASE [fixed]. Takes one step and prints "ready", then a step and "done" for each line.
/// </summary>
/// <remarks>
/// A case is a class whose <c>Operate</c> runs <c>PerStep</c> times a step. Full collections end the step,
/// unless the case declares <c>LeavesGarbage</c> because they would hide what was reported.
/// </remarks>
static class Program
{
    public static bool IsFixed { get; private set; }

    static void Main(string[] args)
    {
        IsFixed = args is [_, "fixed"];
        var type = Type.GetType($"Packages.{args[0]}", throwOnError: true)!;
        var operate = type.GetMethod("Operate")!.CreateDelegate<Action<int>>();
        int perStep = (int)type.GetField("PerStep")!.GetRawConstantValue()!;
        bool leavesGarbage = type.GetField("LeavesGarbage") is not null;

        int id = 0;
        do
        {
            for (int i = 0; i < perStep; i++)
                operate(id++);
            if (!leavesGarbage)
                CollectGarbage();
            Console.WriteLine(id == perStep ? "ready" : "done");
        } while (Console.ReadLine() is not null);
        Environment.Exit(0);
    }

    static void CollectGarbage()
    {
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Thread.Sleep(20);
        }
    }
}
