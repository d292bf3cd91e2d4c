using System.Text.Json;
using System.Text.RegularExpressions;

namespace Shop.Tests;

/// <summary>What each test does, by the words in SUITE. With none it is the fixed twin of them all.</summary>
public static class Suites
{
    private static readonly string[] Faults = (Environment.GetEnvironmentVariable("SUITE") ?? "").Split(',');
    private static readonly QuoteCache Cache = new(Faults.Contains("cache") ? int.MaxValue : 12);
    private static readonly Type[] Models = typeof(object)
        .Assembly.GetExportedTypes()
        .Where(type => type.IsEnum && !type.IsNested)
        .ToArray();
    private static int testsRun;

    public static void RunOneTest(EventHandler handlerOfTest)
    {
        int number = ++testsRun;
        WarmUp(number);
        if (Faults.Contains("mocks"))
            MockAnotherType(Models[number]);

        var cart = new Cart();
        var poller = new StockPoller();
        Prices.Changed += handlerOfTest;
        Prices.Change();
        Cache.Add(new Quote(Guid.NewGuid(), number));

        if (Faults.Contains("early") && number is >= 2 and <= 7)
            Audit.Note(number);
        if (Faults.Contains("numbers"))
            Audit.Amounts.AddRange(Enumerable.Range(number, 10));
        if (Faults.Contains("ending") && number == 1)
            _ = new EndingWork();
        if (Faults.Contains("reminder") && number % 5 == 0)
            _ = new Reminder();
        Bus.Register(
            Models[Faults.Contains("registry") ? number % 3 : number],
            new Quote(Guid.NewGuid(), number)
        );

        bool keepsCart = Faults.Contains("event") || (Faults.Contains("burst") && number is > 16 and <= 30);
        if (!keepsCart)
            cart.Dispose();
        if (!Faults.Contains("timer"))
            poller.Dispose();
        if (!Faults.Contains("instance") || number is < 20 or > 22)
            Prices.Changed -= handlerOfTest;
        if (Faults.Contains("delay") && number == 1)
            File.WriteAllText(
                Environment.GetEnvironmentVariable("DELAY_FILE")!,
                Environment.GetEnvironmentVariable("DOTNET_TC_CallCountingDelayMs")
            );
        if (Faults.Contains("failure") && number == 25)
            throw new InvalidOperationException("This test fails.");
    }

    public static void TearDown()
    {
        if (Faults.Contains("teardown"))
            Cache.Clear();
    }

    // Each test brings a new pattern and a new type, so the runtime's caches fill all through the run.
    private static void WarmUp(int number)
    {
        JsonSerializer.Deserialize<Quote>(JsonSerializer.Serialize(new Quote(Guid.NewGuid(), number)));
        _ = Regex.IsMatch($"order-{number}", $@"^order-{number}\d*$");
        foreach (var member in Models[number % Models.Length].GetMembers())
            member.GetCustomAttributes(false);
    }

    // The same for the caches of a mocking library and of `dynamic`, which take longer to fill.
    private static void MockAnotherType(Type model)
    {
        typeof(Suites).GetMethod(nameof(MockStoreOf))!.MakeGenericMethod(model).Invoke(null, []);
        dynamic store = Activator.CreateInstance(typeof(List<>).MakeGenericType(model))!;
        _ = store.Count;
        for (int sweeper = 0; sweeper < 5; sweeper++)
            _ = new Sweeper();
    }

    public static void MockStoreOf<T>()
    {
        NSubstitute.Substitute.For<IStore<T>>().Load();

        var mock = new Moq.Mock<IStore<T>>();
        mock.Setup(store => store.Load()).Returns(default(T)!);
        mock.Object.Load();
        mock.Verify(store => store.Load());

        var fake = FakeItEasy.A.Fake<IStore<T>>();
        FakeItEasy.A.CallTo(() => fake.Load()).ReturnsLazily(_ => default!);
        fake.Load();
    }

    /// <summary>Work that ends between the last dump and its repetition, however busy the machine is.</summary>
    private sealed class EndingWork
    {
        ~EndingWork()
        {
            string folder = Environment.GetEnvironmentVariable("GCDUMP_CHECK_DIR")!;
            if (Directory.GetFiles(folder, "last.dump", SearchOption.AllDirectories).Length > 0)
                Audit.Amounts.Clear();
            else
                _ = new EndingWork();
        }
    }
}
