using Jint;
using Jurassic;
using Jurassic.Library;

namespace Reported3;

/// <summary>A long-lived engine remembers every script that it has evaluated.</summary>
public sealed class JintEvaluatedScripts(bool repaired) : ICase
{
    private const string Formula = "price * quantity * (quantity > 10 ? 0.9 : 1)";
    private readonly Engine _formulas = new Engine().SetValue("price", 4.5).SetValue("quantity", 12);
    private readonly Prepared<Acornima.Ast.Script> _prepared = Engine.PrepareScript(Formula);

    public void Step()
    {
        for (var i = 0; i < 700; i++)
            EvaluateFormula();
    }

    private double EvaluateFormula() =>
        (repaired ? _formulas.Evaluate(_prepared) : _formulas.Evaluate(Formula)).AsNumber();
}

/// <summary>Objects keyed by data add hidden classes that hang from the engine's empty schema.</summary>
public sealed class JurassicHiddenClasses : ICase
{
    private readonly ScriptEngine _importer = new();

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var entries = Enumerable.Range(0, 8).Select(n => $"\"id{Guid.NewGuid():N}\": {n}");
            ImportDocument($"{{{string.Join(',', entries)}}}");
        }
    }

    private void ImportDocument(string json) => JSONObject.Parse(_importer, json);
}
