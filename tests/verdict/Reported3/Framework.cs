using System.Diagnostics;

namespace Reported3;

/// <summary>Each short-lived client makes a DiagnosticListener, which joins a global list until it is disposed.</summary>
public sealed class ListenerPerClient(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 1500; i++)
        {
            var client = new BlobClient($"invoices/{i}.pdf");
            client.Download();
            if (repaired)
                client.Dispose();
        }
    }
}

public sealed class BlobClient(string path) : IDisposable
{
    private readonly DiagnosticListener _diagnostics = new(typeof(BlobClient).Namespace + ".Blobs");

    public void Download()
    {
        if (_diagnostics.IsEnabled())
            _diagnostics.Write("Download", path);
    }

    public void Dispose() => _diagnostics.Dispose();
}

/// <summary>An endless delay, raced against work to make it cancellable, stays registered on the token.</summary>
public sealed class EndlessDelayRace(bool repaired) : ICase
{
    private static readonly CancellationTokenSource Shutdown = new();

    public void Step()
    {
        for (var i = 0; i < 1200; i++)
        {
            var work = Task.Run(() => 1);
            (repaired ? work.WaitAsync(Shutdown.Token) : WithCancellation(work, Shutdown.Token)).Wait();
        }
    }

    private static async Task<T> WithCancellation<T>(Task<T> work, CancellationToken token)
    {
        await Task.WhenAny(Task.Delay(Timeout.Infinite, token), work);
        token.ThrowIfCancellationRequested();
        return await work;
    }
}

/// <summary>The runtime never lets go of an interned string.</summary>
public sealed class InternedIdentifiers(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 3000; i++)
            NormalizeIdentifier(Guid.NewGuid().ToString());
    }

    private string NormalizeIdentifier(string raw) =>
        repaired ? raw.ToUpperInvariant() : string.Intern(raw.ToUpperInvariant());
}
