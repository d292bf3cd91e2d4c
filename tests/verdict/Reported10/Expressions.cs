using System.Collections.Concurrent;
using DynamicExpresso;

namespace Reported10;

/// <summary>A static cache is keyed by the id of a short-lived context. The engine is a stand-in.</summary>
public sealed class DecisionContextPerRequest(bool repaired) : ICase
{
    private static readonly ConcurrentDictionary<(Guid Owner, string Text), Lambda> ParsedRules = new();
    private readonly Guid _definition = Guid.NewGuid();

    public void Step()
    {
        for (var i = 0; i < 20; i++)
            Decide(context: Guid.NewGuid(), age: i);
    }

    private void Decide(Guid context, int age) =>
        ParsedRules
            .GetOrAdd((repaired ? _definition : context, "age >= 18 && age < 65"), key =>
                new Interpreter().Parse(key.Text, new Parameter("age", typeof(int)))
            )
            .Invoke(age);
}
