// Usage: Plain CASE. Takes one step and prints "ready", then a step and "done" for each line of input.
var type = Type.GetType($"Plain.{args[0]}", throwOnError: true)!;
var step = type.GetMethod("Step")!.CreateDelegate<Action<int>>();

int round = 0;
step(round++);
Console.WriteLine("ready");
while (Console.ReadLine() is not null)
{
    step(round++);
    Console.WriteLine("done");
}
