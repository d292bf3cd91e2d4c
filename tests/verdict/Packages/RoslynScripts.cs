using Microsoft.CodeAnalysis.CSharp.Scripting;
using Microsoft.CodeAnalysis.Scripting;

namespace Packages;

/// <summary>Each evaluation loads an assembly that cannot be unloaded.</summary>
static class RoslynScripts
{
    public const int PerStep = 8;

    static readonly ScriptRunner<int>? Compiled = Program.IsFixed
        ? CSharpScript.Create<int>("6 * 7").CreateDelegate()
        : null;

    public static void Operate(int id) =>
        (Compiled?.Invoke() ?? CSharpScript.EvaluateAsync<int>("6 * 7")).Wait();
}
