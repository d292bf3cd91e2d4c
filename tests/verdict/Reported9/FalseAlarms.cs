using System.Text.Json;
using GraphQL;
using GraphQL.SystemTextJson;
using GraphQL.Types;
using MessagePack;
using MimeKit;
using Serilog;

namespace Reported9;

/// <summary>The shared sequence pool keeps the buffers of the largest state that was saved.</summary>
public sealed class SavedMessagePackState : ICase
{
    private readonly Random _random = new(9);

    public void Step()
    {
        for (var i = 0; i < 3; i++)
        {
            var state = Enumerable
                .Range(0, _random.Next(5_000, 60_000))
                .ToDictionary(id => id, id => $"Parcel {id} is waiting at depot {id % 12}");
            using var file = new MemoryStream();
            MessagePackSerializer.Typeless.Serialize(file, state);
        }
    }
}

/// <summary>The objects of a GraphQL request are garbage once its response is written.</summary>
public sealed class ResolvedGraphQlLists : ICase
{
    private readonly Schema _schema = new() { Query = new PeopleQuery() };

    public void Step()
    {
        for (var i = 0; i < 10; i++)
        {
            var response = _schema.ExecuteAsync(options => options.Query = "{ people { name age } }").Result;
            if (response.Contains("errors"))
                throw new InvalidOperationException(response);
        }
    }

    public sealed record Person(string Name, int Age);

    private sealed class PeopleQuery : ObjectGraphType
    {
        public PeopleQuery() =>
            Field<ListGraphType<AutoRegisteringObjectGraphType<Person>>>("people").Resolve(_ => LoadPeople());

        private static List<Person> LoadPeople() =>
            [.. Enumerable.Range(0, 1000).Select(i => new Person($"Person {i}", i % 90))];
    }
}

/// <summary>Messages that are not disposed hold only managed streams, which the collector frees.</summary>
public sealed class UndisposedMailMessages : ICase
{
    private readonly byte[] _raw = ComposeMail();

    public void Step()
    {
        for (var i = 0; i < 50; i++)
        {
            var message = MimeMessage.Load(new MemoryStream(_raw));
            foreach (var attachment in message.Attachments.OfType<MimePart>())
                attachment.Content.DecodeTo(new MemoryStream());
        }
    }

    private static byte[] ComposeMail()
    {
        var body = new BodyBuilder { TextBody = "The scan is attached." };
        body.Attachments.Add("scan.pdf", new byte[200_000]);
        var message = new MimeMessage { Subject = "Invoice", Body = body.ToMessageBody() };
        message.From.Add(new MailboxAddress("Billing", "billing@example.org"));
        using var raw = new MemoryStream();
        message.WriteTo(raw);
        return raw.ToArray();
    }
}

/// <summary>A logger that is configured for one tenant's message and then disposed leaves nothing.</summary>
public sealed class DisposedTenantLoggers : ICase
{
    private int _next;

    public void Step()
    {
        using var folder = new ScratchFolder();
        for (var i = 0; i < 200; i++)
        {
            var tenant = $"tenant-{_next++}";
            using var log = new LoggerConfiguration()
                .Enrich.WithProperty("Tenant", tenant)
                .WriteTo.File(folder.PathOf($"{tenant}.log"))
                .CreateLogger();
            log.Information("Imported {Rows} rows", i);
        }
    }
}

/// <summary>Serializing a large list leaves its buffers in the shared array pool.</summary>
public sealed class SerializedProductLists : ICase
{
    private readonly Random _random = new(9);

    public void Step()
    {
        for (var i = 0; i < 3; i++)
        {
            var products = Enumerable
                .Range(0, _random.Next(5_000, 40_000))
                .Select(id => new Product(id, $"Product {id}", 4.5m + id % 100))
                .ToList();
            TextWriter.Null.Write(JsonSerializer.Serialize(products));
        }
    }

    private sealed record Product(int Id, string Title, decimal Price);
}
