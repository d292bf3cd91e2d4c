using System.ComponentModel.Composition;
using System.ComponentModel.Composition.Hosting;
using Autofac;
using Autofac.Extensions.DependencyInjection;
using Microsoft.Extensions.DependencyInjection;
using Moq;

namespace Reported3;

/// <summary>The container keeps disposable non-shared parts until their export is released.</summary>
public sealed class MefNonSharedParts(bool repaired) : ICase
{
    private readonly CompositionContainer _parts = new(new TypeCatalog(typeof(EditorViewModel)));

    public void Step()
    {
        for (var i = 0; i < 12; i++)
            OpenAndCloseEditor();
    }

    private void OpenAndCloseEditor()
    {
        var export = _parts.GetExport<EditorViewModel>()!;
        export.Value.Dispose();
        if (repaired)
            _parts.ReleaseExport(export);
    }
}

[Export]
[PartCreationPolicy(CreationPolicy.NonShared)]
public sealed class EditorViewModel : IDisposable
{
    public List<string> Lines { get; } =
    [.. Enumerable.Range(1, 300).Select(n => $"// line {n} of the open document")];

    public void Dispose() { }
}

/// <summary>Each look-up of IServiceProvider makes a disposable wrapper, which the root scope tracks.</summary>
public sealed class ServiceProviderLookups : ICase
{
    private readonly IContainer _root;
    private readonly bool _repaired;

    public ServiceProviderLookups(bool repaired)
    {
        _repaired = repaired;
        var builder = new ContainerBuilder();
        builder.Populate(Array.Empty<ServiceDescriptor>());
        _root = builder.Build();
    }

    public void Step()
    {
        for (var i = 0; i < 4000; i++)
            DispatchJob();
    }

    private void DispatchJob()
    {
        using var scope = _repaired ? _root.BeginLifetimeScope() : null;
        (scope ?? _root).Resolve<IServiceProvider>();
    }
}

/// <summary>A setup that is overridden stays in the mock, with the value that it returned.</summary>
public sealed class MoqOverriddenSetups(bool repaired) : ICase
{
    private readonly Mock<IOutline> _outline = new();

    public void Step()
    {
        for (var i = 0; i < 60; i++)
            ArrangeSelection();
    }

    private void ArrangeSelection()
    {
        _outline.SetupGet(outline => outline.Selected).Returns(new OutlineNode());
        _ = _outline.Object.Selected;
        _outline.SetupGet(outline => outline.Selected).Returns((OutlineNode?)null);
        _outline.Invocations.Clear();
        if (repaired)
            _outline.Reset();
    }
}

public interface IOutline
{
    OutlineNode? Selected { get; }
}

public sealed class OutlineNode
{
    public char[] Text { get; } = new char[600];
}
