using System.Collections;
using System.Reflection;

namespace GcDump.Hook;

/// <summary>
/// Follows NUnit, MSTest and TUnit under any runner. Each stores a context in a static AsyncLocal just before it runs
/// a test, a set-up or a teardown, and an AsyncLocal can have a handler that hears of every change.
/// </summary>
internal static class TestContexts
{
    private const string MsTestContext = "Microsoft.VisualStudio.TestTools.UnitTesting.TestContext";
    private const string OlderMsTestContext =
        "Microsoft.VisualStudio.TestPlatform.MSTestAdapter.PlatformServices.TestContextImplementation";

    // A test's context is stored several times. Weak, so that the hook keeps nothing of a test alive.
    private static readonly WeakReference LatestTest = new(null);
    private static readonly HashSet<object?> StartedTUnitTests = [];
    private static object? latestRow;

    public static void Watch(Assembly assembly)
    {
        switch (assembly.GetName().Name)
        {
            case "nunit.framework":
                Watch(assembly.GetType("NUnit.Framework.Internal.TestExecutionContext"), OnNUnitContext);
                break;
            case "TUnit.Core":
                Watch(assembly.GetType("TUnit.Core.TestContext"), OnTUnitContext);
                break;
            case "MSTest.TestFramework.Extensions":
                Watch(assembly.GetType(MsTestContext), OnMsTestContext);
                break;
            case "MSTestAdapter.PlatformServices":
            case "Microsoft.VisualStudio.TestPlatform.MSTestAdapter.PlatformServices":
                Watch(assembly.GetType(OlderMsTestContext), OnMsTestContext);
                break;
        }
    }

    private static void Watch(Type? context, Action<object> onStored)
    {
        FieldInfo? current = context
            ?.GetFields(Members.Declared)
            .FirstOrDefault(field => field.IsStatic && IsAsyncLocalOf(field.FieldType, context));
        if (current is null)
            return;
        typeof(TestContexts)
            .GetMethod(nameof(SetHandler), Members.Declared)
            .MakeGenericMethod(current.FieldType.GenericTypeArguments)
            .Invoke(null, [current.GetValue(null), onStored]);
    }

    private static bool IsAsyncLocalOf(Type type, Type value) =>
        type.Name == typeof(AsyncLocal<>).Name && type.GenericTypeArguments[0] == value;

    private static void SetHandler<T>(AsyncLocal<T> local, Action<object> onStored)
    {
        Action<AsyncLocalValueChangedArgs<T>> handler = change =>
        {
            if (!change.ThreadContextChanged && change.CurrentValue is object context)
                Journal.Guard(() => onStored(context));
        };
        local.Set("_valueChangedHandler", handler);
        local.Set("m_valueChangedHandler", handler);
    }

    private static void OnNUnitContext(object context)
    {
        // NUnit makes up a context where code outside any test asks for one.
        object? test = context.GetType().Name == "AdhocContext" ? null : context.Get("CurrentTest");
        if (test.Get("IsSuite") is false)
            Starting(test!, $"{test.Get("FullName")}");
        else if (test.Get("TestType") is "SetUpFixture" or "Assembly" && HoldsEveryTest(test!))
            TestRun.End();
    }

    private static bool HoldsEveryTest(object suite) =>
        suite.Get("Parent") is not object parent
        || (Equals(parent.Get("TestCaseCount"), suite.Get("TestCaseCount")) && HoldsEveryTest(parent));

    private static void OnMsTestContext(object context)
    {
        var properties = (IDictionary)context.Get("Properties")!;
        object? testClass = properties["FullyQualifiedTestClassName"];
        if (properties["TestName"] is string name)
            Starting(context, $"{testClass}.{name}", row: context.Get("TestDisplayName"));
        else if (testClass is null)
            TestRun.End();
    }

    // TUnit also stores a context while it builds the test, and runs many tests at a time.
    private static void OnTUnitContext(object context)
    {
        if ($"{context.Get("InternalExecutableTest").Get("State")}" != "Running")
            return;
        lock (StartedTUnitTests)
        {
            if (!StartedTUnitTests.Add(context.Get("Id")))
                return;
        }
        object? details = context.Get("TestDetails");
        TestRun.TestStarting(
            $"{TestClasses.NameOf((Type)details.Get("ClassType")!)}.{details.Get("MethodName")}"
        );
    }

    // MSTest runs all data rows of a test with one context.
    private static void Starting(object test, string name, object? row = null)
    {
        lock (LatestTest)
        {
            if (LatestTest.Target == test && Equals(latestRow, row))
                return;
            LatestTest.Target = test;
            latestRow = row;
        }
        TestRun.TestStarting(name);
    }
}
