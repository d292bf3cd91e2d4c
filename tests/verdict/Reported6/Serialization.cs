using System.ComponentModel;
using System.Globalization;
using System.Text.Json;
using Json.Schema;

namespace Reported6;

public sealed class Shipment
{
    public int Id { get; set; }
    public string Recipient { get; set; } = "";
    public List<string> Parcels { get; set; } = [];

    public static Shipment Sample(int id) =>
        new()
        {
            Id = id,
            Recipient = $"Customer {id}",
            Parcels = [$"P{id}-1", $"P{id}-2"],
        };
}

/// <summary>Each message parses its schema anew, and the global registry keeps every schema.</summary>
public sealed class SchemaPerMessage(bool repaired) : ICase
{
    private const string Text = """
        {
          "type": "object",
          "required": ["Id", "Recipient"],
          "properties": {
            "Id": { "type": "integer", "minimum": 0 },
            "Recipient": { "type": "string", "maxLength": 80 },
            "Parcels": { "type": "array", "items": { "type": "string" } }
          }
        }
        """;

    private JsonSchema? _shared;

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var schema = repaired ? _shared ??= LoadSchema() : LoadSchema();
            if (!schema.Evaluate(JsonSerializer.SerializeToElement(Shipment.Sample(i))).IsValid)
                throw new InvalidDataException("The shipment does not match its schema.");
        }
    }

    private static JsonSchema LoadSchema() => JsonSchema.FromText(Text);
}

/// <summary>A binder registers its converter in its constructor, which adds a provider each time.</summary>
public sealed class ConverterPerBinder(bool repaired) : ICase
{
    private bool _registered;

    public void Step()
    {
        for (var i = 0; i < 200; i++)
        {
            new QueryBinder(register: !(repaired && _registered)).Bind($"SKU-{i}");
            _registered = true;
        }
    }

    private sealed class QueryBinder
    {
        public QueryBinder(bool register)
        {
            if (register)
                TypeDescriptor.AddAttributes(typeof(Sku), new TypeConverterAttribute(typeof(SkuConverter)));
        }

        public Sku Bind(string text) => (Sku)TypeDescriptor.GetConverter(typeof(Sku)).ConvertFrom(text)!;
    }

    private sealed record Sku(string Code);

    private sealed class SkuConverter : TypeConverter
    {
        public override object ConvertFrom(
            ITypeDescriptorContext? context,
            CultureInfo? culture,
            object value
        ) => new Sku((string)value);
    }
}
