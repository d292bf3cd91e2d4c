using System.Collections.Concurrent;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Text.RegularExpressions;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.OData.Query;
using Microsoft.OData.Edm;
using Microsoft.OData.ModelBuilder;
using NLog;
using NLog.Config;
using NLog.Targets;
using NLog.Targets.Wrappers;

namespace Reported8;

/// <summary>The default type mapper has a cache for each model, and each request builds a model.</summary>
public sealed class EdmModelPerRequest(bool repaired) : ICase
{
    private readonly IEdmModel? _shared = repaired ? BuildModel() : null;
    private readonly Product[] _products =
    [
        .. Enumerable.Range(0, 50).Select(i => new Product { Id = i, Name = $"Product {i}" }),
    ];

    public void Step()
    {
        for (var i = 0; i < 20; i++)
        {
            var request = new DefaultHttpContext().Request;
            request.QueryString = new QueryString($"?$filter=Id gt {i}&$orderby=Name");
            var context = new ODataQueryContext(_shared ?? BuildModel(), typeof(Product), null);
            var options = new ODataQueryOptions<Product>(context, request);
            _ = options.ApplyTo(_products.AsQueryable()).Cast<Product>().ToList();
        }
    }

    private static IEdmModel BuildModel()
    {
        var builder = new ODataConventionModelBuilder();
        builder.EntitySet<Product>("Products");
        return builder.GetEdmModel();
    }

    public sealed class Product
    {
        public int Id { get; set; }
        public string Name { get; set; } = "";
        public decimal Price { get; set; }
    }
}

/// <summary>A gateway caches expressions by their pattern, which holds a value from the request.</summary>
public sealed class RegexPerQueryValue(bool repaired) : ICase
{
    private static readonly ConcurrentDictionary<string, Regex> Patterns = new();
    private int _order;

    public void Step()
    {
        for (var i = 0; i < 200; i++)
        {
            var order = $"{++_order}";
            _ = RemoveParameter($"order={order}&expand=lines", "order", order);
        }
    }

    private string RemoveParameter(string query, string name, string value)
    {
        var pattern = $@"\b{name}={(repaired ? "[^&]*" : Regex.Escape(value))}\b&?";
        return Patterns.GetOrAdd(pattern, text => new Regex(text)).Replace(query, "");
    }
}

/// <summary>Each export defines another accessor type in one static dynamic module.</summary>
public sealed class AccessorTypePerExport(bool repaired) : ICase
{
    private static readonly ModuleBuilder Accessors = AssemblyBuilder
        .DefineDynamicAssembly(new AssemblyName("Accessors"), AssemblyBuilderAccess.Run)
        .DefineDynamicModule("Accessors");

    private readonly Func<Payment, object[]>? _shared = repaired ? EmitAccessor() : null;

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var columns = _shared ?? EmitAccessor();
            using var file = new StringWriter();
            for (var row = 0; row < 20; row++)
                file.WriteLine(string.Join(';', columns(new Payment(row, "Rent", 640m))));
        }
    }

    private static Func<Payment, object[]> EmitAccessor()
    {
        var properties = typeof(Payment).GetProperties();
        var type = Accessors.DefineType($"Accessor{Guid.NewGuid():N}", TypeAttributes.Public);
        var code = type.DefineMethod(
                "Read",
                MethodAttributes.Public | MethodAttributes.Static,
                typeof(object[]),
                [typeof(Payment)]
            )
            .GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, properties.Length);
        code.Emit(OpCodes.Newarr, typeof(object));
        foreach (var (index, property) in properties.Index())
        {
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Ldc_I4, index);
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Callvirt, property.GetMethod!);
            code.Emit(OpCodes.Box, property.PropertyType);
            code.Emit(OpCodes.Stelem_Ref);
        }

        code.Emit(OpCodes.Ret);
        return type.CreateType().GetMethod("Read")!.CreateDelegate<Func<Payment, object[]>>();
    }

    public sealed record Payment(int Number, string Purpose, decimal Amount);
}

/// <summary>An asynchronous wrapper may grow its queue, and the target behind it cannot keep up.</summary>
public sealed class SlowLogTarget : ICase
{
    private readonly Logger _log;
    private int _request;

    public SlowLogTarget(bool repaired)
    {
        var overflow = repaired
            ? AsyncTargetWrapperOverflowAction.Discard
            : AsyncTargetWrapperOverflowAction.Grow;
        var configuration = new LoggingConfiguration();
        configuration.AddRuleForAllLevels(
            new AsyncTargetWrapper(new BlobTarget(), 500, overflow) { Name = "blob" }
        );
        // Otherwise the exit waits for the backlog.
        LogManager.AutoShutdown = false;
        LogManager.Configuration = configuration;
        _log = LogManager.GetLogger("catalog");
    }

    public void Step()
    {
        for (var i = 0; i < 3000; i++)
            LogRequest(++_request);
    }

    private void LogRequest(int request) =>
        _log.Info("Served {Path} in {Milliseconds} ms", $"/catalog/{request}", request % 90);

    // Stands for remote storage, with a round trip for each line.
    private sealed class BlobTarget : TargetWithLayout
    {
        protected override void Write(LogEventInfo logEvent)
        {
            _ = Layout.Render(logEvent);
            Thread.Sleep(50);
        }
    }
}

/// <summary>A tracer keeps a span until its activity stops, and one path never stops the activity.</summary>
public sealed class UnstoppedActivities : ICase
{
    private static readonly ActivitySource Source = new("Billing");
    private readonly ConcurrentDictionary<string, OpenSpan> _openSpans = new();
    private readonly bool _repaired;

    public UnstoppedActivities(bool repaired)
    {
        _repaired = repaired;
        ActivitySource.AddActivityListener(
            new ActivityListener
            {
                ShouldListenTo = source => source.Name == "Billing",
                Sample = (ref _) => ActivitySamplingResult.AllData,
                ActivityStarted = activity => _openSpans[activity.Id!] = new(activity, DateTime.UtcNow),
                ActivityStopped = activity => _openSpans.TryRemove(activity.Id!, out _),
            }
        );
    }

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
            ChargeInvoice(i).GetAwaiter().GetResult();
    }

    private async Task ChargeInvoice(int invoice)
    {
        var activity = Source.StartActivity("charge")?.SetTag("invoice", invoice);
        await Task.Yield();
        var alreadyPaid = invoice % 5 == 0;
        if (alreadyPaid && !_repaired)
            return;
        activity?.SetTag("charged", !alreadyPaid).Stop();
    }

    private sealed record OpenSpan(Activity Activity, DateTime Start);
}
