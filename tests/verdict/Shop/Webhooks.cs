namespace Shop;

/// <summary>Calls a slow endpoint over four connections, which the bug "fireforget" outruns.</summary>
public class Webhooks(IHttpClientFactory http)
{
    public async Task Notify(OrderDto order)
    {
        var body = new string('x', 2000) + order.Id;
        using var response = await http.CreateClient("webhook").PostAsync("slow", new StringContent(body));
    }
}
