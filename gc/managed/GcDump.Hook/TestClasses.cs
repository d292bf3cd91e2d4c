using System.Reflection;

namespace GcDump.Hook;

/// <summary>The classes whose instances exist only to run tests, and so are finished when the tests are.</summary>
internal static class TestClasses
{
    private static readonly string[] Frameworks =
    [
        "xunit.core",
        "xunit.v3.core",
        "nunit.framework",
        "TUnit.Core",
        "MSTest.TestFramework",
        "Microsoft.VisualStudio.TestPlatform.TestFramework",
    ];

    private static readonly string[] Attributes =
    [
        "Xunit.FactAttribute",
        "TUnit.Core.TestAttribute",
        "NUnit.Framework.TestAttribute",
        "NUnit.Framework.TestCaseAttribute",
        "NUnit.Framework.TestCaseSourceAttribute",
        "NUnit.Framework.TheoryAttribute",
        "Microsoft.VisualStudio.TestTools.UnitTesting.TestMethodAttribute",
    ];

    public static IEnumerable<string> Names() =>
        AppDomain
            .CurrentDomain.GetAssemblies()
            .Where(assembly => !assembly.IsDynamic && UsesFramework(assembly))
            .SelectMany(LoadableTypes)
            .Where(type => !type.IsAbstract && HasTests(type))
            .Select(NameOf);

    /// <summary>Spelled as in a dump, without type arguments.</summary>
    public static string NameOf(Type type) => type.FullName.Split('`')[0].Replace('+', '.');

    // A framework's own assemblies hold no tests, and loading all their types would take time.
    private static bool UsesFramework(Assembly assembly) =>
        assembly.GetName().Name.Split('.')[0]
            is not ("xunit" or "nunit" or "TUnit" or "MSTest" or "MSTestAdapter")
        && assembly.GetReferencedAssemblies().Any(reference => Frameworks.Contains(reference.Name));

    private static IEnumerable<Type> LoadableTypes(Assembly assembly)
    {
        try
        {
            return assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException partly)
        {
            return partly.Types.Where(type => type != null);
        }
    }

    private static bool HasTests(Type type)
    {
        try
        {
            return type.GetMethods()
                .SelectMany(method => method.CustomAttributes)
                .SelectMany(attribute => attribute.AttributeType.Lineage())
                .Any(attribute => Attributes.Contains(attribute.FullName));
        }
        catch (Exception missing) when (missing is TypeLoadException or IOException)
        {
            return false;
        }
    }
}
