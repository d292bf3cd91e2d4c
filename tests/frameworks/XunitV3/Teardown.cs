[assembly: Xunit.AssemblyFixture(typeof(Shop.Tests.Teardown))]

namespace Shop.Tests;

public sealed class Teardown : IDisposable
{
    public void Dispose() => Suites.TearDown();
}
