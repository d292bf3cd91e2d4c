// Leaks of other kinds than the samples, for the general method to find. Each line of input is one step.
using System.Diagnostics;
using Unforeseen;

Action<int> operate = args[0] switch
{
    "observer" => _ => Telemetry.Requests.Subscribe(new Auditor()),
    "activity" => number => new Activity("job").AddTag("job", new Job(number)).Start(),
    "closure-chain" => Pricing.AddRule,
    "interning" => number => _ = string.Intern($"session-{number}"),
    "numbers" => number => Metrics.Instance.Record($"tenant-{number % 8}", number),
    _ => throw new ArgumentException($"no leak is named {args[0]}"),
};

int done = 0;
for (string reply = "ready"; ; reply = "done")
{
    for (int count = 0; count < 500; count++)
        operate(done++);
    Console.WriteLine(reply);
    if (Console.ReadLine() is null)
        return;
}
