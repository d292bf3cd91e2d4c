using Microsoft.Extensions.DependencyInjection;

namespace Billing;

sealed class InvoiceWriter : IDisposable
{
    readonly MemoryStream _page = new(256);

    public void Write(int invoice) => _page.Write(BitConverter.GetBytes(invoice));

    public void Dispose() => _page.Dispose();
}

static class App
{
    public static readonly ServiceProvider Services = new ServiceCollection()
        .AddTransient<InvoiceWriter>()
        .BuildServiceProvider();
}

/// <summary>The root container keeps every disposable transient that it made, even once disposed.</summary>
sealed class RootTransient : Sample
{
    protected override void Operate(int id)
    {
        using var scope = IsFixed ? App.Services.CreateScope() : null;
        using var writer = (scope?.ServiceProvider ?? App.Services).GetRequiredService<InvoiceWriter>();
        writer.Write(id);
    }
}
