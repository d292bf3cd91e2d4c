using NUnit.Framework;

namespace Shop.Tests;

[SetUpFixture]
public sealed class Teardown
{
    [OneTimeTearDown]
    public void Run() => Suites.TearDown();
}
