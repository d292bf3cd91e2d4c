using System.Runtime.InteropServices;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace Heap;

/// <summary>The C# compiler's own heap, as an editor holds it: syntax trees, symbols and bound code.</summary>
internal static class Compiler
{
    private const string ImplicitUsings = """
        global using System;
        global using System.Collections.Generic;
        global using System.IO;
        global using System.Linq;
        global using System.Threading;
        global using System.Threading.Tasks;
        """;

    public static Built Build(int compilations)
    {
        string[] sources =
        [
            ImplicitUsings,
            .. Directory.EnumerateFiles(".", "*.cs", SearchOption.AllDirectories).Select(File.ReadAllText),
        ];
        List<SemanticModel> models = [];
        for (int count = 0; count < compilations; count++)
            models.AddRange(Compile(sources));
        return new Built(models, models[^1].SyntaxTree.GetRoot());
    }

    private static SemanticModel[] Compile(string[] sources)
    {
        var compilation = CSharpCompilation.Create(
            "Workspace",
            sources.Select(source => CSharpSyntaxTree.ParseText(source)),
            Directory
                .EnumerateFiles(RuntimeEnvironment.GetRuntimeDirectory(), "System.*.dll")
                .Select(path => MetadataReference.CreateFromFile(path))
        );
        LoadMembers(compilation.GlobalNamespace);
        SemanticModel[] models =
        [
            .. compilation.SyntaxTrees.Select(tree => compilation.GetSemanticModel(tree)),
        ];
        foreach (SemanticModel model in models)
        {
            foreach (SyntaxNode node in model.SyntaxTree.GetRoot().DescendantNodes())
                model.GetOperation(node);
        }
        return models;
    }

    private static void LoadMembers(INamespaceOrTypeSymbol container)
    {
        foreach (ISymbol member in container.GetMembers())
        {
            if (member is INamespaceOrTypeSymbol inner)
                LoadMembers(inner);
            else if (member is IMethodSymbol method)
                _ = method.Parameters;
        }
    }
}
