using System.Data;
using System.Reflection;
using System.Reflection.Emit;
using MongoDB.Bson;
using MongoDB.Bson.Serialization;
using Nelibur.ObjectMapper;
using VDS.RDF;
using VDS.RDF.Parsing;

namespace Reported9;

/// <summary>Each call of Bind emits another mapper type into an assembly that is never unloaded.</summary>
public sealed class MapperBoundPerRequest(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 100; i++)
            ToModel(
                new Customer
                {
                    Id = i,
                    Name = $"Customer {i}",
                    City = "Porto",
                }
            );
    }

    private CustomerModel ToModel(Customer customer)
    {
        if (!repaired || !TinyMapper.BindingExists<Customer, CustomerModel>())
            TinyMapper.Bind<Customer, CustomerModel>();
        return TinyMapper.Map<CustomerModel>(customer);
    }

    public sealed class Customer
    {
        public int Id { get; set; }
        public string? Name { get; set; }
        public string? City { get; set; }
    }

    public sealed class CustomerModel
    {
        public int Id { get; set; }
        public string? Name { get; set; }
        public string? City { get; set; }
    }
}

/// <summary>NewRow reserves a record in the table, even for a row that is never added.</summary>
public sealed class DetachedDataRows(bool repaired) : ICase
{
    private readonly DataTable _layout = new()
    {
        Columns =
        {
            { "Id", typeof(int) },
            { "Owner", typeof(string) },
            { "Name", typeof(string) },
        },
    };

    private int _next;

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
            TextWriter.Null.WriteLine(string.Join(';', ReadRecord(_next++)));
    }

    private object?[] ReadRecord(int id)
    {
        object?[] values = [id, $"SCHEMA_{id % 40}", $"OBJECT_{id}"];
        if (repaired)
            return values;

        var row = _layout.NewRow();
        row.ItemArray = values;
        return row.ItemArray;
    }
}

/// <summary>The root URI factory interns every URI that is parsed, and outlives the graphs.</summary>
public sealed class InternedRdfUris(bool repaired) : ICase
{
    private int _next;

    public void Step()
    {
        if (repaired)
            UriFactory.InternUris = false;
        for (var i = 0; i < 20; i++)
            ImportTriples(string.Concat(Enumerable.Range(0, 25).Select(_ => Reading(_next++))));
    }

    private static string Reading(int id) =>
        $"<http://example.org/reading/{id}> <http://example.org/value> \"{id % 90}\" .\n";

    private static void ImportTriples(string text)
    {
        using var graph = new Graph();
        new NTriplesParser().Load(graph, new StringReader(text));
    }
}

/// <summary>Each request emits a document type, and the BSON registries keep every type.</summary>
public sealed class DocumentTypePerRequest(bool repaired) : ICase
{
    private static readonly string[] Columns = ["Sku", "Title", "Shelf"];

    private static readonly ModuleBuilder Documents = AssemblyBuilder
        .DefineDynamicAssembly(new AssemblyName("Documents"), AssemblyBuilderAccess.Run)
        .DefineDynamicModule("Documents");

    private readonly Type? _shared = repaired ? BuildDocumentType() : null;

    public void Step()
    {
        for (var i = 0; i < 40; i++)
            ReadDocument(new BsonDocument(Columns.Select(name => new BsonElement(name, $"{name} {i}"))));
    }

    private object ReadDocument(BsonDocument stored) =>
        BsonSerializer.Deserialize(stored, _shared ?? BuildDocumentType());

    private static Type BuildDocumentType()
    {
        var type = Documents.DefineType($"Document{Guid.NewGuid():N}", TypeAttributes.Public);
        foreach (var column in Columns)
            type.DefineField(column, typeof(string), FieldAttributes.Public);
        return type.CreateType();
    }
}
