using Microsoft.Extensions.Logging;
using Nito.AsyncEx;
using QuickFix;
using QuickFix.Fields;
using QuickFix.Store;
using RestSharp.Serializers.Xml;

namespace Reported10;

/// <summary>Each call makes an XmlSerializer with a root name, and with it an assembly.</summary>
public sealed class XmlBodyPerRequest : ICase
{
    private readonly DotNetXmlSerializer _serializer = new() { RootElement = "parcel" };

    public void Step()
    {
        for (var i = 0; i < 50; i++)
            WriteBody(new Parcel { Grams = i });
    }

    private void WriteBody(Parcel parcel) => _serializer.Serialize(parcel);

    public sealed class Parcel
    {
        public int Grams { get; set; }
    }
}

/// <summary>An event source keeps a weak reference to each container that is not disposed.</summary>
public sealed class LoggerFactoryPerClient(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 1000; i++)
            EvaluateFlag();
    }

    private void EvaluateFlag()
    {
        var loggers = LoggerFactory.Create(_ => { });
        loggers.CreateLogger("Flags").LogDebug("Flag evaluated");
        if (repaired)
            loggers.Dispose();
    }
}

/// <summary>A lazy value keeps its factory after use, and each factory refers to the value before.</summary>
public sealed class RenewedLazyTokens(bool repaired) : ICase
{
    private Func<Task<string>> _currentToken = () => Task.FromResult("");

    public void Step()
    {
        for (var i = 0; i < 200; i++)
        {
            RenewToken();
            _currentToken().Wait();
        }
    }

    private void RenewToken()
    {
        var exchange = ExchangeFor(_currentToken);
        _currentToken = repaired
            ? Read(new Lazy<Task<string>>(exchange))
            : Read(new AsyncLazy<string>(exchange));
    }

    private static Func<Task<string>> ExchangeFor(Func<Task<string>> previous) =>
        async () => $"{(await previous()).Length}.{Guid.NewGuid()}".PadRight(400, '=');

    private static Func<Task<string>> Read(Lazy<Task<string>> token) => () => token.Value;

    private static Func<Task<string>> Read(AsyncLazy<string> token) => () => token.Task;
}

/// <summary>The file store keeps the offset of each message of a session that is never reset.</summary>
public sealed class EndlessFixSession : ICase
{
    private readonly IMessageStore _store = OpenFiles();

    public void Step()
    {
        for (var i = 0; i < 1000; i++)
            StoreQuote(100 + i / 100m);
    }

    private void StoreQuote(decimal price)
    {
        var quote = new Message();
        quote.Header.SetField(new BeginString("FIX.4.4"));
        quote.Header.SetField(new MsgType(MsgType.QUOTE));
        quote.Header.SetField(new MsgSeqNum(_store.NextSenderMsgSeqNum));
        quote.SetField(new Symbol("EUR/USD"));
        quote.SetField(new BidPx(price));
        _store.Set(_store.NextSenderMsgSeqNum, quote.ConstructString());
        _store.IncrNextSenderMsgSeqNum();
    }

    private static FileStore OpenFiles()
    {
        // The files stay open, so nothing has to be removed at the end.
        var folder = Directory.CreateTempSubdirectory("fix-session-");
        var store = new FileStore(folder.FullName, new SessionID("FIX.4.4", "VENUE", "BROKER"));
        folder.Delete(recursive: true);
        return store;
    }
}
