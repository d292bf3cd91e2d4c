namespace Shop.Tests;

[Suite]
public sealed class CheckoutTests
{
    private int priceChanges;

    private void Run() => Suites.RunOneTest(OnPriceChanged);

    private void OnPriceChanged(object? sender, EventArgs arguments) => priceChanges++;

    [Test]
    public void Case01() => Run();

    [Test]
    public void Case02() => Run();

    [Test]
    public void Case03() => Run();

    [Test]
    public void Case04() => Run();

    [Test]
    public void Case05() => Run();

    [Test]
    public void Case06() => Run();

    [Test]
    public void Case07() => Run();

    [Test]
    public void Case08() => Run();

    [Test]
    public void Case09() => Run();

    [Test]
    public void Case10() => Run();

    [Test]
    public void Case11() => Run();

    [Test]
    public void Case12() => Run();

    [Test]
    public void Case13() => Run();

    [Test]
    public void Case14() => Run();

    [Test]
    public void Case15() => Run();

    [Test]
    public void Case16() => Run();

    [Test]
    public void Case17() => Run();

    [Test]
    public void Case18() => Run();

    [Test]
    public void Case19() => Run();

    [Test]
    public void Case20() => Run();

    [Test]
    public void Case21() => Run();

    [Test]
    public void Case22() => Run();

    [Test]
    public void Case23() => Run();

    [Test]
    public void Case24() => Run();

    [Test]
    public void Case25() => Run();

    [Test]
    public void Case26() => Run();

    [Test]
    public void Case27() => Run();

    [Test]
    public void Case28() => Run();

    [Test]
    public void Case29() => Run();

    [Test]
    public void Case30() => Run();

    [Test]
    public void Case31() => Run();

    [Test]
    public void Case32() => Run();

    [Test]
    public void Case33() => Run();

    [Test]
    public void Case34() => Run();

    [Test]
    public void Case35() => Run();

    [Test]
    public void Case36() => Run();

    [Test]
    public void Case37() => Run();

    [Test]
    public void Case38() => Run();

    [Test]
    public void Case39() => Run();

    [Test]
    public void Case40() => Run();

    [Test]
    public void Case41() => Run();

    [Test]
    public void Case42() => Run();

    [Test]
    public void Case43() => Run();

    [Test]
    public void Case44() => Run();

    [Test]
    public void Case45() => Run();

    [Test]
    public void Case46() => Run();

    [Test]
    public void Case47() => Run();

    [Test]
    public void Case48() => Run();

    [Test]
    public void Case49() => Run();

    [Test]
    public void Case50() => Run();
}
