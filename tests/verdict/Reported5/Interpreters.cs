using IronPython.Hosting;
using Microsoft.Scripting.Hosting;
using RazorLight;

namespace Reported5;

/// <summary>An imported module is compiled into static storage, once for each engine.</summary>
public sealed class PythonEnginePerScript(bool repaired) : ICase
{
    private readonly CompiledCode? _shared = repaired ? CompileInNewEngine() : null;

    public void Step()
    {
        for (var i = 0; i < 2; i++)
        {
            var script = _shared ?? CompileInNewEngine();
            script.Execute(script.Engine.CreateScope());
        }
    }

    private static CompiledCode CompileInNewEngine()
    {
        var engine = Python.CreateEngine();
        engine.SetSearchPaths([AppContext.BaseDirectory]);
        return engine.CreateScriptSourceFromString("import shipping\ncost = shipping.quote(12)").Compile();
    }
}

/// <summary>Each engine compiles the template anew, into an assembly that cannot be unloaded.</summary>
public sealed class RazorEnginePerMail(bool repaired) : ICase
{
    private readonly RazorLightEngine? _shared = repaired ? BuildEngine() : null;

    public void Step()
    {
        for (var i = 0; i < 3; i++)
            RenderMail($"customer {i}").Wait();
    }

    private Task<string> RenderMail(string name) =>
        (_shared ?? BuildEngine()).CompileRenderStringAsync("welcome", "<p>Welcome, @Model.</p>", name);

    private static RazorLightEngine BuildEngine() =>
        new RazorLightEngineBuilder().UseMemoryCachingProvider().Build();
}
