// Checks what a collector promises to managed code: `Collector.dll GROUP...` runs each public method of those
// classes, and prints "pass NAME" or "FAIL NAME: why". The stock collector passes Generations, Lifetimes, Api and Torture.
using System.Reflection;

var failures = 0;
foreach (var group in args)
{
    const BindingFlags Checks = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;
    foreach (var check in Type.GetType(group, throwOnError: true)!.GetMethods(Checks))
    {
        try
        {
            check.CreateDelegate<Action>()();
            Console.WriteLine($"pass {group}.{check.Name}");
        }
        catch (Exception failure)
        {
            failures++;
            Console.WriteLine($"FAIL {group}.{check.Name}: {failure}");
        }
    }
}
return failures;
