using System.Buffers;
using System.Data.SQLite;
using System.Xml.Serialization;
using AutoMapper;
using NHibernate;
using NHibernate.Cfg;
using NHibernate.Dialect;
using NHibernate.Driver;
using NHibernate.Mapping.ByCode;
using NHibernate.Tool.hbm2ddl;
using ProtoBuf;

namespace Reported6;

/// <summary>A new XmlSerializer for each document. This constructor caches its generated assembly.</summary>
public sealed class XmlSerializerPerDocument : ICase
{
    public void Step()
    {
        for (var i = 0; i < 1000; i++)
        {
            using var text = new StringWriter();
            new XmlSerializer(typeof(Shipment)).Serialize(text, Shipment.Sample(i));
            new XmlSerializer(typeof(Shipment)).Deserialize(new StringReader(text.ToString()));
        }
    }
}

/// <summary>A cached query plan keeps the entity of its first run, but none of the later ones.</summary>
public sealed class EntityInQueryPlan : ICase
{
    private readonly SQLiteConnection _database = new("Data Source=:memory:");
    private readonly ISessionFactory _factory;

    public EntityInQueryPlan()
    {
        var mapper = new ModelMapper();
        mapper.Class<Account>(map =>
        {
            map.Table("accounts");
            map.Lazy(false);
            map.Id(account => account.Id, id => id.Generator(Generators.Assigned));
            map.Property(account => account.Notes);
        });
        var configuration = new Configuration().DataBaseIntegration(database =>
        {
            database.Dialect<SQLiteDialect>();
            database.Driver<SQLite20Driver>();
            database.ConnectionString = _database.ConnectionString;
            database.KeywordsAutoImport = Hbm2DDLKeyWords.None;
        });
        configuration.AddMapping(mapper.CompileMappingForAllExplicitlyAddedEntities());
        _factory = configuration.BuildSessionFactory();

        _database.Open();
        new SchemaExport(configuration).Execute(false, true, false, _database, null);
        using var session = _factory.WithOptions().Connection(_database).OpenSession();
        for (var id = 0; id < 50; id++)
            session.Save(new Account { Id = id, Notes = new string('n', 2000) });
        session.Flush();
    }

    public void Step()
    {
        for (var id = 0; id < 50; id++)
        {
            using var session = _factory.WithOptions().Connection(_database).OpenSession();
            var mine = session.Get<Account>(id);
            _ = session.Query<Account>().First(account => account == mine);
            _ = session.Query<Account>().Where(account => account != mine).Take(10).ToList();
        }
    }

    public class Account
    {
        public int Id { get; set; }
        public string Notes { get; set; } = "";
    }
}

/// <summary>Parallel calls leave protobuf writers behind. They are pooled for each thread.</summary>
public sealed class PooledProtoWriters : ICase
{
    public void Step() =>
        Parallel.For(0, 2000, new ParallelOptions { MaxDegreeOfParallelism = 8 }, WriteReply);

    private static void WriteReply(int id)
    {
        var reply = new Reply
        {
            Id = id,
            Rows = [.. Enumerable.Range(0, 20).Select(n => new Row { Text = $"Row {n}" })],
        };
        using var measured = Serializer.Measure(reply);
        measured.Serialize(new ArrayBufferWriter<byte>((int)measured.Length));
    }

    [ProtoContract]
    public sealed class Reply
    {
        [ProtoMember(1)]
        public int Id { get; set; }

        [ProtoMember(2)]
        public List<Row> Rows { get; set; } = [];
    }

    [ProtoContract]
    public sealed class Row
    {
        [ProtoMember(1)]
        public string Text { get; set; } = "";
    }
}

/// <summary>AutoMapper keeps a compiled plan for each pair of types, but no mapped objects.</summary>
public sealed class MapperExecutionPlans : ICase
{
    private readonly IMapper _mapper = new MapperConfiguration(maps =>
        maps.CreateMap<Shipment, ShipmentView>().PreserveReferences()
    ).CreateMapper();

    public void Step()
    {
        for (var request = 0; request < 200; request++)
        {
            var page = Enumerable.Range(request, 25).Select(Shipment.Sample).ToList();
            _mapper.Map<List<ShipmentView>>(page);
            _mapper.Map<ShipmentView>(page[0]);
        }
    }

    public sealed class ShipmentView
    {
        public int Id { get; set; }
        public string Recipient { get; set; } = "";
        public string[] Parcels { get; set; } = [];
    }
}

/// <summary>No formula recurs, but the cache of parsed formulas evicts its oldest.</summary>
public sealed class EvaluatedFormulas : ICase
{
    private int _quotes;

    public void Step()
    {
        for (var i = 0; i < 300; i++)
        {
            var formula = new NCalc.Expression($"if(quantity > 10, 0.9, 1.0) * quantity * {++_quotes} + 4.5");
            formula.Parameters["quantity"] = i;
            formula.Evaluate();
        }
    }
}
