// A web service that is its own client. It prints "ready" once it is warm, answers each line of input with
// one step of requests and "done", and exits at the end of input. Its address goes to standard error.
using Shop;

const int Clients = 4;
const int RequestsPerClient = 100;

var builder = WebApplication.CreateSlimBuilder();
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Logging.ClearProviders();
builder.Services.AddSingleton<PriceList>();
builder.Services.AddSingleton<IHostLifetime, InputLifetime>();
if (args.Contains("--fixed"))
    builder.Services.AddScoped<Basket, DisposableBasket>();
else
    builder.Services.AddScoped<Basket>();

await using var app = builder.Build();
app.MapGet("/quotes/{product:int}", (int product, Basket basket) => basket.Add(product));
await app.StartAsync();
Console.Error.WriteLine($"listening on {app.Urls.Single()}/quotes/1");

using var http = new HttpClient(new SocketsHttpHandler { UseProxy = false })
{
    BaseAddress = new Uri(app.Urls.Single()),
};
await Step();
Console.WriteLine("ready");
while (Console.ReadLine() is not null)
{
    await Step();
    Console.WriteLine("done");
}
await app.StopAsync();

Task Step() =>
    Task.WhenAll(
        Enumerable
            .Range(0, Clients)
            .Select(async _ =>
            {
                for (var product = 0; product < RequestsPerClient; product++)
                    await http.GetFromJsonAsync<Quote>($"/quotes/{product}");
            })
    );

/// <summary>Leaves Ctrl+C and SIGTERM alone: the default lifetime would wait for the loop over the input.</summary>
sealed class InputLifetime : IHostLifetime
{
    public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
}
