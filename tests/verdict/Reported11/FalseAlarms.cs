using System.Net;
using Fluxor;
using Microsoft.Extensions.DependencyInjection;
using NRules;
using NRules.Fluent;
using NRules.Fluent.Dsl;
using Scriban;
using UglyToad.PdfPig;
using UglyToad.PdfPig.Core;
using UglyToad.PdfPig.Fonts.Standard14Fonts;
using UglyToad.PdfPig.Writer;

namespace Reported11;

/// <summary>Templates are interpreted, so one that is parsed, rendered and dropped leaves nothing.</summary>
public sealed class DroppedScribanTemplates : ICase
{
    private int _next;

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var text = $"Offer {_next++}: " + "{{ for item in items }}{{ item | string.upcase }} {{ end }}";
            TextWriter.Null.Write(Template.Parse(text).Render(new { Items = new[] { "tea", "rice" } }));
        }
    }
}

/// <summary>A full cookie container evicts old cookies and, since the fix, their domains too.</summary>
public sealed class CookiesOfManyDomains : ICase
{
    private readonly CookieContainer _cookies = new();
    private int _next;

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            _cookies.Add(new Cookie("visit", $"{Guid.NewGuid()}", "/", $"site{_next++}.example"));
    }
}

/// <summary>Since the fix, a long-lived rules session drops the groups of facts that are retracted.</summary>
public sealed class RetractedGroupedFacts : ICase
{
    private readonly ISession _session = CreateSession();
    private int _next;

    public void Step()
    {
        var lines = Enumerable.Range(0, 1000).Select(_ => new OrderLine(_next++ / 4)).ToList();
        _session.InsertAll(lines);
        if (_session.Fire() == 0)
            throw new InvalidOperationException("No rule fired.");
        _session.RetractAll(lines);
    }

    private static ISession CreateSession()
    {
        var rules = new RuleRepository();
        rules.Load(source => source.NestedTypes().From(typeof(BulkOrderRule)));
        return rules.Compile().CreateSession();
    }

    public sealed class OrderLine(int order)
    {
        public int Order => order;
    }

    public sealed class BulkOrderRule : Rule
    {
        public override void Define()
        {
            IGrouping<int, OrderLine> order = null!;
            When().Query(() => order, facts => facts.Match<OrderLine>().GroupBy(line => line.Order));
            Then().Do(_ => TextWriter.Null.WriteLine(order.Key));
        }
    }
}

/// <summary>What a PDF document caches while its pages are read goes away with the document.</summary>
public sealed class ExtractedPdfWords : ICase
{
    private readonly byte[] _file = ComposeReport();

    public void Step()
    {
        using var document = PdfDocument.Open(_file);
        foreach (var page in document.GetPages())
            TextWriter.Null.WriteLine(string.Join(' ', page.GetWords()));
    }

    private static byte[] ComposeReport()
    {
        using var builder = new PdfDocumentBuilder();
        var font = builder.AddStandard14Font(Standard14Font.Helvetica);
        for (var number = 0; number < 10; number++)
        {
            var page = builder.AddPage(595, 842);
            for (var row = 0; row < 30; row++)
                page.AddText($"Shelf {number} holds box {row}", 11, new PdfPoint(40, 800 - 20 * row), font);
        }
        return builder.Build();
    }
}

/// <summary>Since the fix, the store forgets a component that unsubscribes from its actions.</summary>
public sealed class UnsubscribedStoreActions : ICase
{
    private readonly IStore _store;
    private readonly IDispatcher _dispatcher;

    public UnsubscribedStoreActions()
    {
        var services = new ServiceCollection()
            .AddFluxor(options => options.ScanTypes(typeof(ItemAdded)))
            .BuildServiceProvider();
        _store = services.GetRequiredService<IStore>();
        _dispatcher = services.GetRequiredService<IDispatcher>();
        _store.InitializeAsync().Wait();
    }

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            var badge = new List<string>();
            using var subscriptions = _store.GetActionUnsubscriberAsIDisposable(badge);
            _store.SubscribeToAction<ItemAdded>(badge, added => badge.Add(added.Sku));
            _dispatcher.Dispatch(new ItemAdded($"SKU-{i}"));
            if (badge.Count != 1)
                throw new InvalidOperationException("The action did not arrive.");
        }
    }

    private sealed record ItemAdded(string Sku);
}
