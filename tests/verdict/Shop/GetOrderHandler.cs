using System.Collections.Concurrent;
using System.Diagnostics.Metrics;
using System.Linq.Expressions;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using System.Threading.Channels;
using System.Xml.Serialization;
using AutoMapper;
using MediatR;
using Microsoft.EntityFrameworkCore;
using Microsoft.Extensions.Caching.Memory;
using Newtonsoft.Json;

namespace Shop;

public record GetOrder(int Id) : IRequest<string>;

/// <summary>Serves every request, and makes most of the mistakes.</summary>
public class GetOrderHandler(
    ShopDb db,
    IMemoryCache cache,
    IMapper mapper,
    IHttpClientFactory http,
    Pricing pricing,
    Audit audit,
    Webhooks hooks,
    Channel<OrderDto> outbox,
    ILogger<GetOrderHandler> log
) : IRequestHandler<GetOrder, string>
{
    static readonly byte[] Invoice = new byte[40_000];
    static readonly ConcurrentDictionary<string, byte[]> Receipts = new();
    static readonly Meter Meter = new("Shop");
    static readonly Histogram<double> Totals = Meter.CreateHistogram<double>("shop.total");
    static readonly Prometheus.Counter Hits = Prometheus.Metrics.CreateCounter("shop_hits", "hits", "path");
    static readonly SemaphoreSlim Gate = new(1);
    static readonly ConcurrentQueue<Exception> Failures = new();
    static int s_requests;

    public async Task<string> Handle(GetOrder query, CancellationToken aborted)
    {
        int number = Interlocked.Increment(ref s_requests);
        using var scope = log.BeginScope("order {Id}", query.Id);
        var order = (
            await cache.GetOrCreateAsync("order:" + query.Id, entry => Load(entry, query, aborted))
        )!;
        if (number % 3 == 0)
        {
            using var stock = await http.CreateClient("stock").GetAsync("stock", aborted);
            await stock.Content.ReadAsStringAsync(aborted);
        }
        if (number % 200 == 0)
            throw new InvalidOperationException("order " + query.Id + " is on hold");
        Measure(order);
        outbox.Writer.TryWrite(order);
        await MakeMistake(number, order, aborted);
        return JsonConvert.SerializeObject(order);
    }

    async Task<OrderDto> Load(ICacheEntry entry, GetOrder query, CancellationToken aborted)
    {
        entry.AbsoluteExpirationRelativeToNow = TimeSpan.FromSeconds(5);
        var row = await db.Orders.AsNoTracking().FirstAsync(order => order.Id == query.Id, aborted);
        return mapper.Map<OrderDto>(row);
    }

    void Measure(OrderDto order)
    {
        var user = Program.Bug == "oteltags" ? Guid.NewGuid().ToString() : "any";
        Totals.Record(pricing.Price(order.Total), new KeyValuePair<string, object?>("user", user));
        Hits.WithLabels(Program.Bug == "promtags" ? "/orders/" + Guid.NewGuid() : "/orders").Inc();
    }

    async Task MakeMistake(int number, OrderDto order, CancellationToken aborted)
    {
        switch (Program.Bug)
        {
            case "dbcontext" when number % 5 == 0:
                audit.Write("read " + order.Id);
                break;
            case "efcache" when number % 5 == 0:
                await db.Orders.Where(WithConstantCustomer("c" + number)).CountAsync(aborted);
                break;
            case "httpclient" when number % 5 == 0:
                await new HttpClient().GetStringAsync(Program.DependencyUrl + "stock", aborted);
                break;
            case "response" when number % 10 == 0:
                await http.CreateClient("stock")
                    .GetAsync("big", HttpCompletionOption.ResponseHeadersRead, aborted);
                break;
            case "fireforget" when number % 3 == 0:
                _ = hooks.Notify(order);
                break;
            case "xml" when number % 20 == 0:
                new XmlSerializer(typeof(OrderDto), new XmlRootAttribute("o")).Serialize(
                    TextWriter.Null,
                    order
                );
                break;
            case "regex":
                new Regex("^customer" + number + "[a-z]*$", RegexOptions.Compiled).IsMatch(order.Customer);
                break;
            case "config" when number % 10 == 0:
                new ConfigurationBuilder()
                    .SetBasePath(AppContext.BaseDirectory)
                    .AddJsonFile("appsettings.json", optional: true, reloadOnChange: number % 50 == 0)
                    .Build();
                break;
            case "bytes":
                audit.Trail(new string('t', 500));
                break;
            case "hglobal":
            case "hglobalslow":
                Marshal.Copy(Invoice, 0, Marshal.AllocHGlobal(Invoice.Length), Invoice.Length);
                // A tiny managed leak beside it must not hide the native one.
                if (Program.Bug == "hglobalslow" && number % 10 == 0)
                    Receipts["receipt" + number] = new byte[20];
                break;
            case "cachekey":
                cache.Set("resp:" + Guid.NewGuid(), new byte[2000], TimeSpan.FromHours(24));
                break;
            case "stuck" when number % 50 == 0:
                await PayWithoutReleasing();
                break;
        }
    }

    static Expression<Func<Order, bool>> WithConstantCustomer(string customer)
    {
        var order = Expression.Parameter(typeof(Order));
        var matches = Expression.Equal(Expression.Property(order, "Customer"), Expression.Constant(customer));
        return Expression.Lambda<Func<Order, bool>>(matches, order);
    }

    static async Task PayWithoutReleasing()
    {
        await Gate.WaitAsync();
        try
        {
            throw new TimeoutException("payment gateway timed out");
        }
        catch (TimeoutException failure)
        {
            Failures.Enqueue(failure);
        }
    }
}
