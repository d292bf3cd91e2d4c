using System.Collections.ObjectModel;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Text;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Serialization;
using Reactive.Bindings;
using Reactive.Bindings.Helpers;

namespace Reported10;

/// <summary>A filtered view stays subscribed to its source even when it is disposed.</summary>
public sealed class DisposedFilteredViews : ICase
{
    private readonly ObservableCollection<ReactivePropertySlim<int>> _stock =
    [
        .. Enumerable.Range(0, 20).Select(count => new ReactivePropertySlim<int>(count)),
    ];

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            ShowLowStock();
    }

    private void ShowLowStock()
    {
        using var view = _stock.ToFilteredReadOnlyObservableCollection(item => item.Value < 5);
        _ = view.Count;
    }
}

/// <summary>A project that was compiled once keeps the state before each later edit.</summary>
public sealed class EditsOfUncompiledProject : ICase
{
    private Document _document;
    private int _keystrokes;

    public EditsOfUncompiledProject()
    {
        _document = new AdhocWorkspace()
            .AddProject("Shared", LanguageNames.CSharp)
            .AddDocument("Limits.cs", "class Limits { }");
        _document.Project.GetCompilationAsync().Wait();
    }

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            EditText();
    }

    private void EditText() =>
        _document = _document.WithText(SourceText.From($"class Limits {{ int _max = {_keystrokes++}; }}"));
}

/// <summary>An enum's names are cached for each naming strategy, and no two of those are equal.</summary>
public sealed class EnumConverterPerMessage(bool repaired) : ICase
{
    private readonly StringEnumConverter? _shared = repaired ? CreateConverter() : null;

    public void Step()
    {
        for (var i = 0; i < 1000; i++)
            WriteMessage(new { Order = i, Delivery = (DayOfWeek)(i % 7) });
    }

    private void WriteMessage(object message) =>
        JsonConvert.SerializeObject(message, _shared ?? CreateConverter());

    private static StringEnumConverter CreateConverter() => new(new CamelCaseNamingStrategy());
}
