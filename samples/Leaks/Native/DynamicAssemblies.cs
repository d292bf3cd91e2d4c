using System.Xml.Serialization;

namespace Feeds;

public sealed class Item
{
    public int Id { get; set; }
}

/// <summary>This constructor of XmlSerializer emits an assembly on each call, and none is ever unloaded.</summary>
sealed class DynamicAssemblies : Sample
{
    static readonly XmlSerializer s_serializer = CreateSerializer();

    protected override int OperationsPerStep => 30;

    protected override void Operate(int id) =>
        (IsFixed ? s_serializer : CreateSerializer()).Serialize(TextWriter.Null, new Item { Id = id });

    static XmlSerializer CreateSerializer() => new(typeof(Item), new XmlRootAttribute("item"));
}
