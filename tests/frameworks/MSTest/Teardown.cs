namespace Shop.Tests;

[TestClass]
public static class Teardown
{
    [AssemblyCleanup]
    public static void Run() => Suites.TearDown();
}
